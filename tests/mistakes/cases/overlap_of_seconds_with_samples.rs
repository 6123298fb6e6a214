#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { clips, .. }: Data) -> Result {
    clips.filter(|c| c.span.overlaps(Time(0)..Time(8)))?;
    Ok(())
}

fn right(Data { clips, .. }: Data) -> Result {
    clips.filter(|c| c.span.overlaps(Seconds(0.0)..Seconds(8.0)))?;
    Ok(())
}
