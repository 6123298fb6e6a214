#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.project(|c| Cols::<Cost> { cost: c.venue })?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.project(|c| Cols::<Cost> { cost: c.price })?;
    Ok(())
}
