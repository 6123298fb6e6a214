#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { clips, .. }: Data) -> Result {
    clips.batches(8, |c| c.audio.convert::<i32>());
    Ok(())
}

fn right(Data { clips, .. }: Data) -> Result {
    clips.batches(8, |c| c.audio.convert::<f64>());
    Ok(())
}
