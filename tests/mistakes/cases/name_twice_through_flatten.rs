#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Schema)]
    struct N {
        #[patchframe(flatten)]
        tick: Tick,
        price: f64,
    }
    Ok(())
}

fn right() -> Result {
    #[derive(Schema)]
    struct N {
        #[patchframe(flatten)]
        tick: Tick,
        cost: f64,
    }
    Ok(())
}
