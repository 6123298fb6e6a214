#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.project(|c| Cols::<Total> { venue: c.venue })?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.project(|c| Cols::<Total> { venue: c.venue, total: c.price })?;
    Ok(())
}
