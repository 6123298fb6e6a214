#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { scenes, .. }: Data) -> Result {
    scenes.sort_by(|c| c.image)?;
    Ok(())
}

fn right(Data { scenes, .. }: Data) -> Result {
    scenes.sort_by(|c| c.name)?;
    Ok(())
}
