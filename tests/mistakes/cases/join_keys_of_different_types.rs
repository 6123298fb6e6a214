#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, venues, .. }: Data) -> Result {
    ticks.join(&venues, |t, v| t.venue.eq(v.rank))?;
    Ok(())
}

fn right(Data { ticks, venues, .. }: Data) -> Result {
    ticks.join(&venues, |t, v| t.venue.eq(v.code))?;
    Ok(())
}
