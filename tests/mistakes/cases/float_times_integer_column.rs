#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.sort_by(|c| c.price * c.size)?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.sort_by(|c| c.price * c.size.cast::<f64>())?;
    Ok(())
}
