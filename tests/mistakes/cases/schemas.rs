// Mistakes in matching one schema with another, and with a file.

include!("../fixture.rs");

mod absent_field_after_extend {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.ticks.extend(|c| Cols::<Cost> { cost: c.price })?.select::<Total>()?; //~ field `total` is `Absent` in `With<Tick, Cost>`, but must be `f64`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.ticks.extend(|c| Cols::<Cost> { cost: c.price })?.select::<Cost>()?;
        Ok(())
    }
}

mod arrays_of_a_query_written_to_a_table {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.clips.defer().write_table("a.arrow")?; //~ a table file cannot hold `Clip`, which has a field of arrays or datasets
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.ticks.defer().write_table("a.arrow")?;
        Ok(())
    }
}

mod arrays_written_to_a_table {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.clips.write_csv("a.csv")?; //~ a table file cannot hold `Clip`, which has a field of arrays or datasets
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.ticks.write_csv("a.csv")?;
        Ok(())
    }
}

mod call_that_needs_more_than_the_bound {
    use super::*;

    fn wrong() -> Result {
        fn first<S: Contains<Total>>(rows: &Dataset<S>) -> Result<Dataset<S>> {
            cheapest(rows) //~ no bound says which fields this schema has
        }
        Ok(())
    }

    fn right() -> Result {
        fn first<S: Contains<Tick>>(rows: &Dataset<S>) -> Result<Dataset<S>> {
            cheapest(rows)
        }
        Ok(())
    }
}

mod cols_instead_of_aggs {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.summarize(|c| Cols::<Cost> { cost: c.price })?; //~ expected a struct of `PerGroup` expressions, found `CostCols`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.summarize(|c| Aggs::<Cost> { cost: c.price.sum() })?;
        Ok(())
    }
}

mod extend_with_an_existing_name {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.extend(|c| Cols::<Price> { price: c.price * 2.0 })?; //~ field `price` is `f64` in `Tick`, but must be `Absent`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.extend(|c| Cols::<Cost> { cost: c.price * 2.0 })?;
        Ok(())
    }
}

mod extend_with_no_bound {
    use super::*;

    fn wrong() -> Result {
        fn free<S: Schema>(rows: &Dataset<S>) -> Result<Dataset<With<S, Cost>>> {
            rows.extend(|_| Cols::<Cost> { cost: lit(0.0) }) //~ no bound says which fields this schema has //~ no bound says which fields `S` has
        }
        Ok(())
    }

    fn right() -> Result {
        fn free<S: Lacks<Cost>>(rows: &Dataset<S>) -> Result<Dataset<With<S, Cost>>> {
            rows.extend(|_| Cols::<Cost> { cost: lit(0.0) })
        }
        Ok(())
    }
}

mod field_left_out_of_a_new_schema {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.project(|c| Cols::<Total> { venue: c.venue })?; //~ missing field `total` in initializer of `TotalCols`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.project(|c| Cols::<Total> { venue: c.venue, total: c.price })?;
        Ok(())
    }
}

mod fixed_array_batched_as_a_list {
    use super::*;

    fn wrong(d: &Data) -> Result {
        let _: Vec<[f32; 2]> = d.legs.column(|c| c.heading)?; //~ `?` operator has incompatible types
        Ok(())
    }

    fn right(d: &Data) -> Result {
        let _: Array2<f32> = d.legs.column(|c| c.heading)?;
        Ok(())
    }
}

mod handle_of_a_bound_without_view {
    use super::*;

    fn wrong() -> Result {
        fn dear<S: Contains<Price>>(rows: &Dataset<S>) -> Result<Dataset<S>> {
            rows.filter(|c| c.price.gt(1.0)) //~ no field `price` on type `<S as Schema>::Fields<PerRow>`
        }
        Ok(())
    }

    fn right() -> Result {
        fn dear<S: Contains<Price>>(rows: &Dataset<S>) -> Result<Dataset<S>> {
            rows.filter(|c| S::view(c).price.gt(1.0))
        }
        Ok(())
    }
}

mod one_part_of_a_label_of_two {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.legs.get("a")?; //~ the trait bound `Composite<(String, i32)>: From<&str>` is not satisfied
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.legs.get(("a", 1))?;
        Ok(())
    }
}

mod optional_struct_of_absent_fields {
    use super::*;

    fn wrong(d: &Data) -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(flatten)]
            a: Option<Cost>,
        }
        d.ticks.select::<N>()?; //~ field `cost` is `Absent` in `Tick`, but must be `Option<f64>`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(flatten)]
            a: Option<Price>,
        }
        d.ticks.select::<N>()?;
        Ok(())
    }
}

mod plain_struct_in_project {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.ticks.project(|c| Total { venue: c.venue, total: c.price * 2.0 })?; //~ mismatched types //~ mismatched types //~ expected a struct of `PerRow` expressions, found `Total`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.ticks.project(|c| Cols::<Total> { venue: c.venue, total: c.price * 2.0 })?;
        Ok(())
    }
}

mod prefix_that_the_rows_lack {
    use super::*;

    fn wrong(d: &Data) -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(flatten, prefix = "a_")]
            a: Price,
        }
        d.ticks.select::<N>()?; //~ field `a_*` is `Absent` in `Tick`, but must be `Prefixed<Price>`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(flatten)]
            a: Price,
        }
        d.ticks.select::<N>()?;
        Ok(())
    }
}

mod select_of_an_absent_field {
    use super::*;

    fn wrong(Data { venues, .. }: Data) -> Result {
        venues.select::<Price>()?; //~ field `price` is `Absent` in `Venue`, but must be `f64`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.select::<Price>()?;
        Ok(())
    }
}

mod select_with_no_bound {
    use super::*;

    fn wrong() -> Result {
        fn prices<S: Schema>(rows: &Dataset<S>) -> Result<Dataset<Price>> {
            rows.select() //~ no bound says which fields this schema has //~ no bound says which fields `S` has
        }
        Ok(())
    }

    fn right() -> Result {
        fn prices<S: Contains<Price>>(rows: &Dataset<S>) -> Result<Dataset<Price>> {
            rows.select()
        }
        Ok(())
    }
}

mod select_with_the_wrong_type {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        #[derive(Schema)]
        struct N {
            size: i64,
        }
        ticks.select::<N>()?; //~ field `size` is `u32` in `Tick`, but must be `i64`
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
}

mod table_lacks_what_a_function_needs {
    use super::*;

    fn wrong(Data { venues, .. }: Data) -> Result {
        cheapest(&venues)?; //~ field `price` is `Absent` in `Venue`, but must be `f64`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        cheapest(&ticks)?;
        Ok(())
    }
}

mod table_read_into_arrays {
    use super::*;

    fn wrong(d: &Data) -> Result {
        Clip::read_csv("a.csv")?; //~ a table cannot be read as `Clip`: that needs `#[derive(Schema)]`, and no field of arrays or datasets
        Ok(())
    }

    fn right(d: &Data) -> Result {
        Tick::read_csv("a.csv")?;
        Ok(())
    }
}

mod table_scanned_into_arrays {
    use super::*;

    fn wrong(d: &Data) -> Result {
        Clip::scan_csv("a.csv")?; //~ a table cannot be read as `Clip`: that needs `#[derive(Schema)]`, and no field of arrays or datasets
        Ok(())
    }

    fn right(d: &Data) -> Result {
        Tick::scan_csv("a.csv")?;
        Ok(())
    }
}

mod typed_field_on_an_erased_table {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.erase()?.filter(|c| c.price.gt(0.0))?; //~ no field `price` on type `ErasedCols<PerRow>`
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.erase()?.filter(|c| c.col::<f64>("price").gt(0.0))?;
        Ok(())
    }
}

mod upsert_with_no_index {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.ticks.upsert()?; //~ `Tick` has no index, by which its rows could be found in a file
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.venues.upsert()?;
        Ok(())
    }
}

mod wrong_index_type_in_a_lookup {
    use super::*;

    fn wrong(Data { clips, .. }: Data) -> Result {
        clips.get(7_u64)?; //~ the trait bound `ClipId: From<u64>` is not satisfied
        Ok(())
    }

    fn right(Data { clips, .. }: Data) -> Result {
        clips.get(ClipId(7))?;
        Ok(())
    }
}

mod wrong_value_type_in_a_new_schema {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.project(|c| Cols::<Cost> { cost: c.venue })?; //~ mismatched types
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.project(|c| Cols::<Cost> { cost: c.price })?;
        Ok(())
    }
}
