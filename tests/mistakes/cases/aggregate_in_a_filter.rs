#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.filter(|c| c.price.gt(c.price.mean()))?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.filter(|c| c.price.gt(c.price.mean().over(c.venue)))?;
    Ok(())
}
