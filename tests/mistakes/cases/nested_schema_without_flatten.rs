#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Schema)]
    struct N {
        tick: Tick,
    }
    Ok(())
}

fn right() -> Result {
    #[derive(Schema)]
    struct N {
        #[patchframe(flatten)]
        tick: Tick,
    }
    Ok(())
}
