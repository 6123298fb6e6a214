#![allow(unused)]
include!("../fixture.rs");

fn wrong(d: &Data) -> Result {
    d.scenes.batches(8, |c| c.image.classes().normalize(Band, [0], [1]));
    Ok(())
}

fn right(d: &Data) -> Result {
    d.scenes.batches(8, |c| c.image.normalize(Band, [0], [1]));
    Ok(())
}
