#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Schema)]
    struct N {
        image: Lazy<u8, (Y, Y)>,
    }
    Ok(())
}

fn right() -> Result {
    #[derive(Schema)]
    struct N {
        image: Lazy<u8, (Y, X)>,
    }
    Ok(())
}
