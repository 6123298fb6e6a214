#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.resample(|c| c.price, patchframe::Interval::days(1))?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.resample(|c| c.venue.parse::<patchframe::Date>(), patchframe::Interval::days(1))?;
    Ok(())
}
