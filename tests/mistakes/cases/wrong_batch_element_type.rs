#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { scenes, .. }: Data) -> Result {
    let x: Array4<f32> = scenes.batches(8, |c| c.image).epoch(0).next().unwrap()?;
    Ok(())
}

fn right(Data { scenes, .. }: Data) -> Result {
    let x: Array4<u8> = scenes.batches(8, |c| c.image).epoch(0).next().unwrap()?;
    Ok(())
}
