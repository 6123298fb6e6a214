#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { venues, .. }: Data) -> Result {
    venues.filter(expensive)?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.filter(expensive)?;
    Ok(())
}
