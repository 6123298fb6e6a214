#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { scenes, .. }: Data) -> Result {
    scenes.couple(|c| c.window.slice_by(c.image))?;
    Ok(())
}

fn right(Data { scenes, .. }: Data) -> Result {
    scenes.couple(|c| c.image.slice_by(c.window))?;
    Ok(())
}
