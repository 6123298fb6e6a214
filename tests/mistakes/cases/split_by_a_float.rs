#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.split_by(|c| c.price, [0.8, 0.2], 7)?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.split_by(|c| c.venue, [0.8, 0.2], 7)?;
    Ok(())
}
