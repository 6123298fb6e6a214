#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { scenes, .. }: Data) -> Result {
    scenes.row(0)?.image.slice(Metres(0.0)..Metres(2.0));
    Ok(())
}

fn right(Data { core, .. }: Data) -> Result {
    core.slice(Metres(0.0)..Metres(2.0));
    Ok(())
}
