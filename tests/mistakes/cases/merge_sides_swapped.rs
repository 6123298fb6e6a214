#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, venues, inner, .. }: Data) -> Result {
    venues.merge(&ticks, &inner)?;
    Ok(())
}

fn right(Data { ticks, venues, inner, .. }: Data) -> Result {
    ticks.merge(&venues, &inner)?;
    Ok(())
}
