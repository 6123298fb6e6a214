#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Schema)]
    struct N(u32, f64);
    Ok(())
}

fn right() -> Result {
    #[derive(Schema)]
    struct N {
        a: u32,
        b: f64,
    }
    Ok(())
}
