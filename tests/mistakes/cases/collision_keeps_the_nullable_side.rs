#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, venues, inner, .. }: Data) -> Result {
    ticks.merge(&venues, &inner)?.on_collision(Keep(Left))?.select::<Fee>()?;
    Ok(())
}

fn right(Data { ticks, venues, inner, .. }: Data) -> Result {
    ticks.merge(&venues, &inner)?.on_collision(Keep(Right))?.select::<Fee>()?;
    Ok(())
}
