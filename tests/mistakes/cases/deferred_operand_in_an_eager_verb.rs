#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, venues, .. }: Data) -> Result {
    ticks.join(&venues.defer(), |t, v| t.venue.eq(v.code))?;
    Ok(())
}

fn right(Data { ticks, venues, .. }: Data) -> Result {
    ticks.defer().join(&venues.defer(), |t, v| t.venue.eq(v.code))?;
    Ok(())
}
