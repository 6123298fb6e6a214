#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { clips, tiles, .. }: Data) -> Result {
    clips.explode(&tiles)?;
    Ok(())
}

fn right(Data { scenes, tiles, .. }: Data) -> Result {
    scenes.explode(&tiles)?;
    Ok(())
}
