#![allow(unused)]
include!("../fixture.rs");

fn wrong(d: &Data) -> Result {
    d.scenes.batches(8, |c| c.image + c.image.convert::<f32>());
    Ok(())
}

fn right(d: &Data) -> Result {
    d.scenes.batches(8, |c| c.image.convert::<f32>() + c.image.convert::<f32>());
    Ok(())
}
