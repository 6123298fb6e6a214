#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Value)]
    enum N {
        A,
        #[patchframe(rename = "A")]
        C,
    }
    Ok(())
}

fn right() -> Result {
    #[derive(Value)]
    enum N {
        A,
        #[patchframe(rename = "B")]
        C,
    }
    Ok(())
}
