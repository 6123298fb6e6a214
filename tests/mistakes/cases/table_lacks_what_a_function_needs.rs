#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { venues, .. }: Data) -> Result {
    cheapest(&venues)?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    cheapest(&ticks)?;
    Ok(())
}
