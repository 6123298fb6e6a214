#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.project(|c| Cols::<Cost> { cost: c.price + c.fee })?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.project(|c| Cols::<Cost> { cost: c.price + c.fee.or(0.0) })?;
    Ok(())
}
