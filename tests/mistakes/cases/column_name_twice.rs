#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Schema)]
    struct N {
        a: u8,
        #[patchframe(rename = "a")]
        c: u8,
    }
    Ok(())
}

fn right() -> Result {
    #[derive(Schema)]
    struct N {
        a: u8,
        #[patchframe(rename = "b")]
        c: u8,
    }
    Ok(())
}
