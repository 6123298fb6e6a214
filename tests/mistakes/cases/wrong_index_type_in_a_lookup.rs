#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { clips, .. }: Data) -> Result {
    clips.get(7_u64)?;
    Ok(())
}

fn right(Data { clips, .. }: Data) -> Result {
    clips.get(ClipId(7))?;
    Ok(())
}
