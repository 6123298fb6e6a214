#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.extend(|c| Cols::<Cost> { cost: c.price.lag(1) })?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.extend(|c| Cols::<Cost> { cost: c.price.lag(1).or(0.0) })?;
    Ok(())
}
