#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, venues, .. }: Data) -> Result {
    ticks.concat_rows([&venues])?;
    Ok(())
}

fn right(Data { ticks, .. }: Data) -> Result {
    ticks.concat_rows([&ticks])?;
    Ok(())
}
