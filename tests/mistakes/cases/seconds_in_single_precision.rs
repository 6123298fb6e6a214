#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { clips, .. }: Data) -> Result {
    clips.column(|c| Seconds::between(c.audio.length(Time).cast::<f32>(), 9.0))?;
    Ok(())
}

fn right(Data { clips, .. }: Data) -> Result {
    clips.column(|c| Seconds::between(c.audio.length(Seconds), 9.0))?;
    Ok(())
}
