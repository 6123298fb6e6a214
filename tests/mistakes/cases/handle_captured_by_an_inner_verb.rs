#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, venues, .. }: Data) -> Result {
    ticks.filter(|c| lit(venues.filter(|v| v.fee.gt(c.price)).is_ok()))?;
    Ok(())
}

fn right(Data { ticks, venues, .. }: Data) -> Result {
    ticks.filter(|_| lit(venues.filter(|v| v.fee.gt(1.0)).is_ok()))?;
    Ok(())
}
