#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { scenes, clips, .. }: Data) -> Result {
    scenes.concat_columns(&clips)?;
    Ok(())
}

fn right(Data { venues, scenes, .. }: Data) -> Result {
    scenes.concat_columns(&venues)?;
    Ok(())
}
