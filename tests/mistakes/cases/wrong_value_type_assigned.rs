#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.assign(|c| c.price.set("free"))?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.assign(|c| c.price.set(0.0))?;
    Ok(())
}
