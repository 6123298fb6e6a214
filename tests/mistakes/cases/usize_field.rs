#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Schema)]
    struct N {
        a: usize,
    }
    Ok(())
}

fn right() -> Result {
    #[derive(Schema)]
    struct N {
        a: u64,
    }
    Ok(())
}
