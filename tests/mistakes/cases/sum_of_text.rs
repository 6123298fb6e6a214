#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.summarize(|c| Aggs::<Cost> { cost: c.venue.sum() })?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.summarize(|c| Aggs::<Cost> { cost: c.price.sum() })?;
    Ok(())
}
