#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { venues, .. }: Data) -> Result {
    venues.select::<Price>()?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.select::<Price>()?;
    Ok(())
}
