#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { scenes, .. }: Data) -> Result {
    scenes.windows(|c| c.image, Grid::new(Seconds(1.0)))?;
    Ok(())
}

fn right(Data { scenes, .. }: Data) -> Result {
    scenes.windows(|c| c.image, Grid::new(X(64)))?;
    Ok(())
}
