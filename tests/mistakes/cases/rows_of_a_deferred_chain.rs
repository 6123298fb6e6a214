#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, .. }: Data) -> Result {
    ticks.defer().head(3)?.rows();
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.defer().head(3)?.collect()?.rows();
    Ok(())
}
