#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Schema)]
    struct N {
        audio: Lazy<f32, (Channel, Seconds)>,
    }
    Ok(())
}

fn right() -> Result {
    #[derive(Schema)]
    struct N {
        audio: Lazy<f32, (Channel, Time)>,
    }
    Ok(())
}
