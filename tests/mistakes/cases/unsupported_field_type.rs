#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Schema)]
    struct N {
        a: std::fs::File,
    }
    Ok(())
}

fn right() -> Result {
    #[derive(Schema)]
    struct N {
        a: std::path::PathBuf,
    }
    Ok(())
}
