#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, venues, outer, .. }: Data) -> Result {
    #[derive(Schema)]
    struct N {
        rank: u32,
    }
    ticks.merge(&venues, &outer)?.select::<N>()?;
    Ok(())
}

fn right(Data { ticks, venues, outer, .. }: Data) -> Result {
    #[derive(Schema)]
    struct N {
        rank: Option<u32>,
    }
    ticks.merge(&venues, &outer)?.select::<N>()?;
    Ok(())
}
