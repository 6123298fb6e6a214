#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.extend(|c| Cols::<Price> { price: c.price * 2.0 })?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.extend(|c| Cols::<Cost> { cost: c.price * 2.0 })?;
    Ok(())
}
