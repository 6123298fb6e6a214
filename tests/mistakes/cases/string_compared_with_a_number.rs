#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.filter(|c| c.venue.eq(3))?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.filter(|c| c.venue.eq("XPAR"))?;
    Ok(())
}
