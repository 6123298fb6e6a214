#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.group_by(|c| c.venue)?.agg(|venue, c| Aggs::<Total> { venue, total: c.price })?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.group_by(|c| c.venue)?.agg(|venue, c| Aggs::<Total> { venue, total: c.price.sum() })?;
    Ok(())
}
