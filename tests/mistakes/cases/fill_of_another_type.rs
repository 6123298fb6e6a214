#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { scenes, .. }: Data) -> Result {
    scenes.column(|c| c.image.fill(0.5))?;
    Ok(())
}

fn right(Data { scenes, .. }: Data) -> Result {
    scenes.column(|c| c.image.fill(0))?;
    Ok(())
}
