#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { clips, .. }: Data) -> Result {
    clips.row(0)?.audio.slice(Y(0)..Y(8));
    Ok(())
}

fn right(Data { clips, .. }: Data) -> Result {
    clips.row(0)?.audio.slice(Time(0)..Time(8));
    Ok(())
}
