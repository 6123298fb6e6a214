#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { clips, .. }: Data) -> Result {
    clips.windows(|c| c.audio.extent(), Grid::new(Seconds(1.0)))?;
    Ok(())
}

fn right(Data { clips, .. }: Data) -> Result {
    clips.windows(|c| c.audio, Grid::new(Seconds(1.0)))?;
    Ok(())
}
