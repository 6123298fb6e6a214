#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.assign(|c| c.size.set(c.size / 2))?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.assign(|c| c.size.set(c.size % 2))?;
    Ok(())
}
