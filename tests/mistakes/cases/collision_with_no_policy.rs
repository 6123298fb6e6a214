#![allow(unused)]
include!("../fixture.rs");

fn wrong(Data { ticks, venues, inner, .. }: Data) -> Result {
    ticks.merge(&venues, &inner)?.select::<Fee>()?;
    Ok(())
}

fn right(Data { ticks, venues, inner, .. }: Data) -> Result {
    ticks.merge(&venues, &inner)?.on_collision(Coalesce(Left))?.select::<Fee>()?;
    Ok(())
}
