#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.group_by(|c| c.price);
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.group_by(|c| c.size);
    Ok(())
}
