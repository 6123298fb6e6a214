// Mistakes in expressions.

include!("../fixture.rs");

mod abs_of_text {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.ticks.column(|c| c.venue.abs())?; //~ `String` is not a number
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.ticks.column(|c| c.price.abs())?;
        Ok(())
    }
}

mod aggregate_in_a_filter {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.filter(|c| c.price.gt(c.price.mean()))?; //~ expected `f64` here, found `Expr<f64, PerGroup>`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.filter(|c| c.price.gt(c.price.mean().over(c.venue)))?;
        Ok(())
    }
}

mod and_and_in_a_filter {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.ticks.filter(|c| c.price.gt(1.0) && c.size.lt(5))?; //~ mismatched types //~ mismatched types //~ a condition must be true or false for each row, but this is `bool`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.ticks.filter(|c| c.price.gt(1.0) & c.size.lt(5))?;
        Ok(())
    }
}

mod arithmetic_on_text {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.sort_by(|c| c.venue.abs())?; //~ `String` is not a number
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.sort_by(|c| c.price.abs())?;
        Ok(())
    }
}

mod bare_number_added_to_a_newtype {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.legs.column(|c| c.length + 1.0)?; //~ expected `Km` here, found `{float}`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.legs.column(|c| c.length + Km(1.0))?;
        Ok(())
    }
}

mod category_compared_with_a_string {
    use super::*;

    fn wrong(Data { clips, .. }: Data) -> Result {
        clips.filter(|c| c.sound.eq("Music"))?; //~ expected `Sound` here, found `&str`
        Ok(())
    }

    fn right(Data { clips, .. }: Data) -> Result {
        clips.filter(|c| c.sound.eq(Sound::Music))?;
        Ok(())
    }
}

mod compared_with_none {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.ticks.filter(|c| c.fee.eq(None))?; //~ expected `f64` here, found `Option<_>`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.ticks.filter(|c| c.fee.is_null())?;
        Ok(())
    }
}

mod expression_where_a_rule_is_needed {
    use super::*;

    fn wrong(Data { scenes, .. }: Data) -> Result {
        scenes.couple(|c| c.image.slice(c.window))?; //~ expected `field.set(..)` or `field.slice_by(..)`, found `Expr<Lazy<u8, (Band, Y, X)>>`
        Ok(())
    }

    fn right(Data { scenes, .. }: Data) -> Result {
        scenes.couple(|c| c.image.slice_by(c.window))?;
        Ok(())
    }
}

mod float_times_integer_column {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.sort_by(|c| c.price * c.size)?; //~ expected `f64` here, found `Expr<u32>`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.sort_by(|c| c.price * c.size.cast::<f64>())?;
        Ok(())
    }
}

mod group_by_a_float {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.group_by(|c| c.price); //~ `f64` cannot be an index or a key
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.group_by(|c| c.size);
        Ok(())
    }
}

mod handle_captured_by_an_inner_verb {
    use super::*;

    fn wrong(Data { ticks, venues, .. }: Data) -> Result {
        ticks.filter(|c| lit(venues.filter(|v| v.fee.gt(c.price)).is_ok()))?; //~ this closure holds a handle from outside it, or something else that is not `Send`
        Ok(())
    }

    fn right(Data { ticks, venues, .. }: Data) -> Result {
        ticks.filter(|_| lit(venues.filter(|v| v.fee.gt(1.0)).is_ok()))?;
        Ok(())
    }
}

mod handle_kept_after_its_verb {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        let mut kept = Vec::new();
        ticks.filter(|c| { //~ this closure holds a handle from outside it, or something else that is not `Send`
            kept.push(c.price);
            c.price.gt(0.0)
        })?;
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        let mut kept = Vec::new();
        ticks.filter(|c| {
            kept.push(0.0);
            c.price.gt(0.0)
        })?;
        Ok(())
    }
}

mod handle_of_another_schema {
    use super::*;

    fn wrong(Data { venues, .. }: Data) -> Result {
        venues.filter(expensive)?; //~ type mismatch in function arguments
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.filter(expensive)?;
        Ok(())
    }
}

mod inner_of_a_number {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.legs.column(|c| c.number.inner())?; //~ `i32` is not a newtype with `#[derive(Value)]`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.legs.column(|c| c.length.inner())?;
        Ok(())
    }
}

mod integer_sum_kept_narrow {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        #[derive(Schema)]
        struct N {
            n: u32,
        }
        ticks.summarize(|c| Aggs::<N> { n: c.size.sum() })?; //~ mismatched types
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
}

mod lag_kept_non_null {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.extend(|c| Cols::<Cost> { cost: c.price.lag(1) })?; //~ mismatched types
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.extend(|c| Cols::<Cost> { cost: c.price.lag(1).or(0.0) })?;
        Ok(())
    }
}

mod literal_made_outside_a_verb {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        let floor = lit(1.0);
        ticks.filter(|c| c.price.gt(floor))?; //~ this closure holds a handle from outside it, or something else that is not `Send`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        let floor = 1.0;
        ticks.filter(|c| c.price.gt(floor))?;
        Ok(())
    }
}

mod max_of_two_values {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.ticks.column(|c| c.price.max(0.0))?; //~ this method takes 0 arguments but 1 argument was supplied //~ expected a field or a tuple of fields, found `Expr<f64, PerGroup>`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.ticks.column(|c| c.price.greatest(0.0))?;
        Ok(())
    }
}

mod misspelt_field {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.filter(|c| c.prce.gt(0.0))?; //~ no field `prce` on type `TickCols`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.filter(|c| c.price.gt(0.0))?;
        Ok(())
    }
}

mod misspelt_member {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.legs.column(|c| c.end.fields().hieght)?; //~ no field `hieght` on type `PlaceCols`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.legs.column(|c| c.end.fields().height)?;
        Ok(())
    }
}

mod non_aggregate_in_agg {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.group_by(|c| c.venue)?.agg(|venue, c| Aggs::<Total> { venue, total: c.price })?; //~ mismatched types
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.group_by(|c| c.venue)?.agg(|venue, c| Aggs::<Total> { venue, total: c.price.sum() })?;
        Ok(())
    }
}

mod non_bool_filter {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.filter(|c| c.price)?; //~ a condition must be true or false for each row, but this is `Expr<f64>`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.filter(|c| c.price.gt(0.0))?;
        Ok(())
    }
}

mod none_set_on_a_required_field {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.ticks.assign(|c| c.price.set(None))?; //~ this can be null, so the `f64` field that depends on it must be an `Option`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.ticks.assign(|c| c.fee.set(None))?;
        Ok(())
    }
}

mod nullable_assigned_to_non_null {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.assign(|c| c.price.set(c.fee))?; //~ this can be null, so the `f64` field that depends on it must be an `Option`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.assign(|c| c.price.set(c.fee.required()))?;
        Ok(())
    }
}

mod nullable_used_as_non_null {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.project(|c| Cols::<Cost> { cost: c.price + c.fee })?; //~ mismatched types
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.project(|c| Cols::<Cost> { cost: c.price + c.fee.or(0.0) })?;
        Ok(())
    }
}

mod number_compared_with_a_string {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.filter(|c| c.price.gt("3"))?; //~ expected `f64` here, found `&str`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.filter(|c| c.price.gt(3.0))?;
        Ok(())
    }
}

mod operator_instead_of_a_method {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.filter(|c| c.price > 0.0)?; //~ binary operation `>` cannot be applied to type `Expr<f64>`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.filter(|c| c.price.gt(0.0))?;
        Ok(())
    }
}

mod quotient_of_integers_kept_whole {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.assign(|c| c.size.set(c.size / 2))?; //~ expected `u32` here, found `Expr<f64>`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.assign(|c| c.size.set(c.size % 2))?;
        Ok(())
    }
}

mod quotient_of_newtypes {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.legs.column(|c| c.length / c.time)?; //~ expected `f64` here, found `Expr<Hours>`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.legs.column(|c| c.length / c.time.inner())?;
        Ok(())
    }
}

mod resampling_by_a_number {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.resample(|c| c.price, patchframe::Interval::days(1))?; //~ expected a `Timestamp` or a `Date`, found `f64`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.resample(|c| c.venue.parse::<patchframe::Date>(), patchframe::Interval::days(1))?;
        Ok(())
    }
}

mod rows_of_a_deferred_chain {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.defer().head(3)?.rows(); //~ no method named `rows` found for struct `Dataset<Tick, Defer>` in the current scope
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.defer().head(3)?.collect()?.rows();
        Ok(())
    }
}

mod some_of_another_type {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.ticks.assign(|c| c.fee.set(Some("free")))?; //~ expected `f64` here, found `Option<&str>`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.ticks.assign(|c| c.fee.set(Some(0.0)))?;
        Ok(())
    }
}

mod sort_by_a_nested_struct {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.legs.sort_by(|c| c.end)?; //~ `Place` values cannot be compared or sorted
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.legs.sort_by(|c| c.end.fields().site)?;
        Ok(())
    }
}

mod sort_by_an_array {
    use super::*;

    fn wrong(Data { scenes, .. }: Data) -> Result {
        scenes.sort_by(|c| c.image)?; //~ `Lazy<u8, (Band, Y, X)>` values cannot be compared or sorted
        Ok(())
    }

    fn right(Data { scenes, .. }: Data) -> Result {
        scenes.sort_by(|c| c.name)?;
        Ok(())
    }
}

mod square_root_of_text {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.ticks.column(|c| c.venue.sqrt())?; //~ the method `sqrt` exists for struct `Expr<String>`, but its trait bounds were not satisfied
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.ticks.column(|c| c.price.sqrt())?;
        Ok(())
    }
}

mod string_compared_with_a_number {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.filter(|c| c.venue.eq(3))?; //~ expected `String` here, found `{integer}`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.filter(|c| c.venue.eq("XPAR"))?;
        Ok(())
    }
}

mod sum_of_text {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.summarize(|c| Aggs::<Cost> { cost: c.venue.sum() })?; //~ `String` is not a number
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.summarize(|c| Aggs::<Cost> { cost: c.price.sum() })?;
        Ok(())
    }
}

mod sum_of_two_units {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.legs.column(|c| c.length + c.time)?; //~ expected `Km` here, found `Expr<Hours>`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.legs.column(|c| c.length + c.length)?;
        Ok(())
    }
}

mod text_cast_to_a_number {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.sort_by(|c| c.venue.cast::<u32>())?; //~ `String` cannot be cast to a number
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.sort_by(|c| c.venue.parse::<u32>())?;
        Ok(())
    }
}

mod wrong_value_type_assigned {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.assign(|c| c.price.set("free"))?; //~ expected `f64` here, found `&str`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.assign(|c| c.price.set(0.0))?;
        Ok(())
    }
}
