#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    let mut kept = Vec::new();
    ticks.filter(|c| {
        kept.push(c.price);
        c.price.gt(0.0)
    })?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    let mut kept = Vec::new();
    ticks.filter(|c| {
        kept.push(0.0);
        c.price.gt(0.0)
    })?;
    Ok(())
}
