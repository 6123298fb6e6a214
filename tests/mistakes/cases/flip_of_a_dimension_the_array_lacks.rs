#![allow(unused)]
include!("../fixture.rs");

fn wrong(d: &Data) -> Result {
    d.scenes.batches(8, |c| c.image.flip(Time));
    Ok(())
}

fn right(d: &Data) -> Result {
    d.scenes.batches(8, |c| c.image.flip(X));
    Ok(())
}
