#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Schema)]
    struct N<'a> {
        a: &'a str,
    }
    Ok(())
}

fn right() -> Result {
    #[derive(Schema)]
    struct N {
        a: String,
    }
    Ok(())
}
