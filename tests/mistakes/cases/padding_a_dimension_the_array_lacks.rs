#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { clips, .. }: Data) -> Result {
    clips.batches(8, |c| c.audio.padded(X));
    Ok(())
}

fn right(Data { clips, .. }: Data) -> Result {
    clips.batches(8, |c| c.audio.padded(Time));
    Ok(())
}
