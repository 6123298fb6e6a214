#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { core, .. }: Data) -> Result {
    core.slice(0..8);
    Ok(())
}

fn right(Data { core, .. }: Data) -> Result {
    core.slice(Depth(0)..Depth(8));
    Ok(())
}
