#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.assign(|c| c.price.set(c.fee))?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.assign(|c| c.price.set(c.fee.required()))?;
    Ok(())
}
