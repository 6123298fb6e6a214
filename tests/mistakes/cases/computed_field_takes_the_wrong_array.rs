#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { clips, .. }: Data) -> Result {
    clips.values(|c| c.audio.apply(|a: Array1<f32>| a.sum()));
    Ok(())
}

fn right(Data { clips, .. }: Data) -> Result {
    clips.values(|c| c.audio.apply(|a: Array2<f32>| a.sum()));
    Ok(())
}
