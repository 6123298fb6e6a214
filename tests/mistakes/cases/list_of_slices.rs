#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Schema)]
    struct N {
        a: Vec<Slice<X>>,
    }
    Ok(())
}

fn right() -> Result {
    #[derive(Schema)]
    struct N {
        a: Vec<i64>,
    }
    Ok(())
}
