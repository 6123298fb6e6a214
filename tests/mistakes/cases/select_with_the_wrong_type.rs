#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    #[derive(Schema)]
    struct N {
        size: i64,
    }
    ticks.select::<N>()?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    #[derive(Schema)]
    struct N {
        size: u32,
    }
    ticks.select::<N>()?;
    Ok(())
}
