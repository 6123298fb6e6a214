#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { scenes, .. }: Data) -> Result {
    scenes.windows(|c| c.name, Grid::new(X(64)))?;
    Ok(())
}

fn right(Data { scenes, .. }: Data) -> Result {
    scenes.windows(|c| c.image, Grid::new(X(64)))?;
    Ok(())
}
