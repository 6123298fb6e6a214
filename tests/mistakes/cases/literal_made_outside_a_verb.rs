#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    let floor = lit(1.0);
    ticks.filter(|c| c.price.gt(floor))?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    let floor = 1.0;
    ticks.filter(|c| c.price.gt(floor))?;
    Ok(())
}
