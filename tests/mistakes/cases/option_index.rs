#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Schema)]
    struct N {
        #[patchframe(index)]
        a: Option<u32>,
    }
    Ok(())
}

fn right() -> Result {
    #[derive(Schema)]
    struct N {
        #[patchframe(index)]
        a: u32,
    }
    Ok(())
}
