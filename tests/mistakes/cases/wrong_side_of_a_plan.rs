#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, inner, .. }: Data) -> Result {
    ticks.referenced_by(&inner, |p| p.right)?;
    Ok(())
}

fn right(Data { ticks, inner, .. }: Data) -> Result {
    ticks.referenced_by(&inner, |p| p.left)?;
    Ok(())
}
