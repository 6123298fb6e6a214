#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.sort_by(|c| c.venue.cast::<u32>())?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.sort_by(|c| c.venue.parse::<u32>())?;
    Ok(())
}
