#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { clips, .. }: Data) -> Result {
    clips.filter(|c| c.sound.eq("Music"))?;
    Ok(())
}

fn right(Data { clips, .. }: Data) -> Result {
    clips.filter(|c| c.sound.eq(Sound::Music))?;
    Ok(())
}
