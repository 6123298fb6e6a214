#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.erase()?.filter(|c| c.price.gt(0.0))?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.erase()?.filter(|c| c.col::<f64>("price").gt(0.0))?;
    Ok(())
}
