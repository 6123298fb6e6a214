#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Schema)]
    struct N {
        #[patchframe(index)]
        a: f64,
    }
    Ok(())
}

fn right() -> Result {
    #[derive(Schema)]
    struct N {
        #[patchframe(index)]
        a: i64,
    }
    Ok(())
}
