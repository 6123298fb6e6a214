#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { scenes, .. }: Data) -> Result {
    scenes.batches(8, |c| c.image.normalize(Channel, [0.0], [1.0]));
    Ok(())
}

fn right(Data { scenes, .. }: Data) -> Result {
    scenes.batches(8, |c| c.image.normalize(Band, [0.0], [1.0]));
    Ok(())
}
