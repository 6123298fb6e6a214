#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { scenes, clips, .. }: Data) -> Result {
    scenes.join(&clips, |a, b| a.window.overlaps(b.span))?;
    Ok(())
}

fn right(Data { scenes, .. }: Data) -> Result {
    scenes.join(&scenes, |a, b| a.window.overlaps(b.window))?;
    Ok(())
}
