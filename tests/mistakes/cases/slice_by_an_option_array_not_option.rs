#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Schema)]
    struct N {
        span: Option<Slice<Time>>,
        #[patchframe(slice_by = span)]
        audio: Audio,
    }
    Ok(())
}

fn right() -> Result {
    #[derive(Schema)]
    struct N {
        span: Option<Slice<Time>>,
        #[patchframe(slice_by = span)]
        audio: Option<Audio>,
    }
    Ok(())
}
