#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.sort_by(|c| c.venue.abs())?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.sort_by(|c| c.price.abs())?;
    Ok(())
}
