// Mistakes in joins, plans and stacking.

include!("../fixture.rs");

mod collision_keeps_the_nullable_side {
    use super::*;

    fn wrong(Data { ticks, venues, inner, .. }: Data) -> Result {
        ticks.merge(&venues, &inner)?.on_collision(Keep(Left))?.select::<Fee>()?; //~ field `fee` is `Option<f64>` in `Settled<Tick, Venue, Keep<Left>>`, but must be `f64`
        Ok(())
    }

    fn right(Data { ticks, venues, inner, .. }: Data) -> Result {
        ticks.merge(&venues, &inner)?.on_collision(Keep(Right))?.select::<Fee>()?;
        Ok(())
    }
}

mod collision_with_no_policy {
    use super::*;

    fn wrong(Data { ticks, venues, inner, .. }: Data) -> Result {
        ticks.merge(&venues, &inner)?.select::<Fee>()?; //~ field `fee` is `Ambiguous` in `(Tick, Venue)`, but must be `f64`
        Ok(())
    }

    fn right(Data { ticks, venues, inner, .. }: Data) -> Result {
        ticks.merge(&venues, &inner)?.on_collision(Coalesce(Left))?.select::<Fee>()?;
        Ok(())
    }
}

mod columns_aligned_on_unlike_indexes {
    use super::*;

    fn wrong(Data { scenes, clips, .. }: Data) -> Result {
        scenes.concat_columns(&clips)?; //~ cannot align an index of `ClipId` with an index of `String`
        Ok(())
    }

    fn right(Data { venues, scenes, .. }: Data) -> Result {
        scenes.concat_columns(&venues)?;
        Ok(())
    }
}

mod concat_of_different_schemas {
    use super::*;

    fn wrong(Data { ticks, venues, .. }: Data) -> Result {
        ticks.concat_rows([&venues])?; //~ cannot stack `Venue` rows under `Tick` rows
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.concat_rows([&ticks])?;
        Ok(())
    }
}

mod deferred_operand_in_an_eager_verb {
    use super::*;

    fn wrong(Data { ticks, venues, .. }: Data) -> Result {
        ticks.join(&venues.defer(), |t, v| t.venue.eq(v.code))?; //~ an eager verb cannot take a deferred dataset
        Ok(())
    }

    fn right(Data { ticks, venues, .. }: Data) -> Result {
        ticks.defer().join(&venues.defer(), |t, v| t.venue.eq(v.code))?;
        Ok(())
    }
}

mod join_keys_of_different_types {
    use super::*;

    fn wrong(Data { ticks, venues, .. }: Data) -> Result {
        ticks.join(&venues, |t, v| t.venue.eq(v.rank))?; //~ expected `String` here, found `Expr<u32>`
        Ok(())
    }

    fn right(Data { ticks, venues, .. }: Data) -> Result {
        ticks.join(&venues, |t, v| t.venue.eq(v.code))?;
        Ok(())
    }
}

mod merge_sides_swapped {
    use super::*;

    fn wrong(Data { ticks, venues, inner, .. }: Data) -> Result {
        venues.merge(&ticks, &inner)?; //~ `JoinPlan<Tick, Venue>` does not join `Venue` on the left to `Tick` on the right
        Ok(())
    }

    fn right(Data { ticks, venues, inner, .. }: Data) -> Result {
        ticks.merge(&venues, &inner)?;
        Ok(())
    }
}

mod outer_join_side_not_option {
    use super::*;

    fn wrong(Data { ticks, venues, outer, .. }: Data) -> Result {
        #[derive(Schema)]
        struct N {
            rank: u32,
        }
        ticks.merge(&venues, &outer)?.select::<N>()?; //~ field `rank` is `Option<u32>` in `(Tick, Option<Venue>)`, but must be `u32`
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
}

mod overlap_of_seconds_with_samples {
    use super::*;

    fn wrong(Data { clips, .. }: Data) -> Result {
        clips.filter(|c| c.span.overlaps(Time(0)..Time(8)))?; //~ a slice over `Time` does not line up with one over `Seconds`
        Ok(())
    }

    fn right(Data { clips, .. }: Data) -> Result {
        clips.filter(|c| c.span.overlaps(Seconds(0.0)..Seconds(8.0)))?;
        Ok(())
    }
}

mod overlap_of_unlike_slices {
    use super::*;

    fn wrong(Data { scenes, clips, .. }: Data) -> Result {
        scenes.join(&clips, |a, b| a.window.overlaps(b.span))?; //~ a slice over `Seconds` does not line up with one over `(Y, X)`
        Ok(())
    }

    fn right(Data { scenes, .. }: Data) -> Result {
        scenes.join(&scenes, |a, b| a.window.overlaps(b.window))?;
        Ok(())
    }
}

mod pair_closure_on_a_scored_join {
    use super::*;

    fn wrong(d: &Data) -> Result {
        let near = d.ticks.joined(&d.ticks, |a, b| patchframe::join::nearest(a.price, b.price))?;
        near.column(|(a, b)| a.price - b.price)?; //~ mismatched types
        Ok(())
    }

    fn right(d: &Data) -> Result {
        let near = d.ticks.joined(&d.ticks, |a, b| patchframe::join::nearest(a.price, b.price))?;
        near.column(|c| c.0.price - c.1.price)?;
        Ok(())
    }
}

mod plan_applied_to_the_wrong_schema {
    use super::*;

    fn wrong(Data { clips, tiles, .. }: Data) -> Result {
        clips.explode(&tiles)?; //~ `WindowPlan<Scene, (Y, X)>` is not a plan over `Clip`
        Ok(())
    }

    fn right(Data { scenes, tiles, .. }: Data) -> Result {
        scenes.explode(&tiles)?;
        Ok(())
    }
}

mod wrong_side_of_a_plan {
    use super::*;

    fn wrong(Data { ticks, inner, .. }: Data) -> Result {
        ticks.referenced_by(&inner, |p| p.right)?; //~ `Ref<Venue>` does not refer to rows of `Tick`
        Ok(())
    }

    fn right(Data { ticks, inner, .. }: Data) -> Result {
        ticks.referenced_by(&inner, |p| p.left)?;
        Ok(())
    }
}
