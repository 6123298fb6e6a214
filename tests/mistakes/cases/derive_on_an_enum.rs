#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Schema)]
    enum N {
        A,
        B,
    }
    Ok(())
}

fn right() -> Result {
    #[derive(Value)]
    enum N {
        A,
        B,
    }
    Ok(())
}
