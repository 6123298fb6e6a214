#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Value)]
    enum N {
        A(u32),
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
