#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    #[derive(Schema)]
    struct N {
        n: u32,
    }
    ticks.summarize(|c| Aggs::<N> { n: c.size.sum() })?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    #[derive(Schema)]
    struct N {
        n: u64,
    }
    ticks.summarize(|c| Aggs::<N> { n: c.size.sum() })?;
    Ok(())
}
