#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.filter(|c| c.price)?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.filter(|c| c.price.gt(0.0))?;
    Ok(())
}
