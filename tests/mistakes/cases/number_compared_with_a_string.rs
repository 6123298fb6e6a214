#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.filter(|c| c.price.gt("3"))?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.filter(|c| c.price.gt(3.0))?;
    Ok(())
}
