// Mistakes in the options of `derive(Schema)`.

include!("../fixture.rs");

mod adopted_index_beside_another {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(index)]
            c: u8,
            #[patchframe(flatten, index)] //~ `c` and `b` cannot both be the index, since one adopts that of a flattened struct
            b: Venue,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(index)]
            c: u8,
            #[patchframe(flatten)]
            b: Venue,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod alias_of_another_column {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(alias = "a")]
            b: u32, //~ the column name `a` is used twice
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(alias = "x")]
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod attribute_with_a_value {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe = "index"] //~ expected options, as in `#[patchframe(rename = "name")]`
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(index)]
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod attribute_with_no_options {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe] //~ expected options, as in `#[patchframe(rename = "name")]`
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(index)]
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod borrowed_field {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N<'a> { //~ a schema owns its values, so it cannot have a lifetime; for `&str`, use `String`
            a: &'a str,
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: String,
        }
        Ok(())
    }
}

mod case_given_twice {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        #[patchframe(rename_all = "camelCase", rename_all = "kebab-case")] //~ `rename_all` is given twice
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        #[patchframe(rename_all = "camelCase")]
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod case_on_a_field {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(rename_all = "camelCase")] //~ `rename_all` belongs on a schema, not on a field of a schema
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(rename = "camelCase")]
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod category_with_data {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        enum N {
            A(u32), //~ a category's variants cannot carry data
            B,
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        enum N {
            A,
            B,
        }
        Ok(())
    }
}

mod column_name_twice {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u8,
            #[patchframe(rename = "a")]
            c: u8, //~ the column name `a` is used twice
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u8,
            #[patchframe(rename = "b")]
            c: u8,
        }
        Ok(())
    }
}

mod derive_on_a_tuple_struct {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N(u32, f64); //~ a schema needs named fields, because they name its columns
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            b: f64,
        }
        Ok(())
    }
}

mod derive_on_an_enum {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        enum N { //~ a schema is a struct; to store an enum in a column, derive `Value`
            A,
            B,
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        enum N {
            A,
            B,
        }
        Ok(())
    }
}

mod enum_that_is_then_used {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        enum N { A } //~ a schema is a struct; to store an enum in a column, derive `Value`
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N { a: u8 }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod every_field_skipped {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N { //~ a schema needs at least one field that is stored
            #[patchframe(skip)]
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(default)]
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod flag_with_a_value {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(index = true)] //~ `index` takes no value, and a comma parts options
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(index)]
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod flatten_with_rename {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(flatten, rename = "x_")] //~ `flatten` cannot be combined with `rename`; did you mean `prefix`?
            b: Price,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(flatten, prefix = "x_")]
            b: Price,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod index_given_twice {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(index, index)] //~ `index` is given twice
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(index)]
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod index_named_on_the_struct {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        #[patchframe(index = "a")] //~ `index` belongs on a field of a schema, not on a schema
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        #[patchframe(rename_all = "camelCase")]
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod index_of_an_optional_struct {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(flatten, index)] //~ the index `b` cannot be an `Option`
            b: Option<Venue>,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(flatten)]
            b: Option<Venue>,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod index_with_a_default {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(index, default)] //~ the index `b` cannot have a `default`, which every row would share
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(index)]
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod lifetime_that_is_then_used {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N<'a> { a: &'a str } //~ a schema owns its values, so it cannot have a lifetime; for `&str`, use `String`
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N { a: String }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod list_of_aliases {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(alias = ["x"])] //~ expected `alias = "name"`; for several, repeat the option
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(alias = "x")]
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod misspelt_case {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        #[patchframe(rename_all = "camelcase")] //~ there is no case "camelcase"; did you mean "camelCase"?
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        #[patchframe(rename_all = "camelCase")]
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod misspelt_flatten {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(flaten)] //~ there is no option `flaten`; did you mean `flatten`?
            b: Price,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(flatten)]
            b: Price,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod misspelt_option {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(idx)] //~ there is no option `idx`; did you mean `index`?
            a: u32,
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(index)]
            a: u32,
        }
        Ok(())
    }
}

mod misspelt_option_on_the_struct {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        #[patchframe(renameall = "camelCase")] //~ there is no option `renameall`; did you mean `rename_all`?
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        #[patchframe(rename_all = "camelCase")]
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod misspelt_skip {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(skipp)] //~ there is no option `skipp`; did you mean `skip`?
            b: usize,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(skip)]
            b: usize,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod misspelt_slice {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            window: Slice<X>,
            #[patchframe(slice_by = windo)] //~ `N` has no field `windo` to slice by; did you mean `window`?
            b: Raster<u8>,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            window: Slice<X>,
            #[patchframe(slice_by = window)]
            b: Raster<u8>,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod misspelt_slice_on_the_struct {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        #[patchframe(slice_by = widow)] //~ `N` has no field `widow` to slice by; did you mean `window`?
        struct N {
            a: u8,
            window: Slice<X>,
            image: Raster<u8>,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        #[patchframe(slice_by = window)]
        struct N {
            a: u8,
            window: Slice<X>,
            image: Raster<u8>,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod names_that_a_case_makes_equal {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        #[patchframe(rename_all = "UPPERCASE")]
        struct N {
            a: u64,
            A: u64, //~ the column name `A` is used twice
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        #[patchframe(rename_all = "UPPERCASE")]
        struct N {
            a: u64,
            b: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod one_prefix_twice {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(flatten, prefix = "x_")]
            c: Price,
            #[patchframe(flatten, prefix = "x_")] //~ `c` and `b` would have the same fields; give each its own `prefix`
            b: Tick,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(flatten, prefix = "x_")]
            c: Price,
            #[patchframe(flatten, prefix = "y_")]
            b: Tick,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod one_slice_twice {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            window: Slice<X>,
            #[patchframe(slice_by = window, slice_by = window)] //~ `slice_by = window` is given twice
            b: Raster<u8>,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            window: Slice<X>,
            #[patchframe(slice_by = window)]
            b: Raster<u8>,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod one_struct_flattened_twice {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(flatten)]
            c: Tick,
            #[patchframe(flatten)] //~ `c` and `b` would have the same fields; give each its own `prefix`
            b: Tick,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(flatten)]
            c: Tick,
            #[patchframe(flatten, prefix = "b_")]
            b: Tick,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod option_index {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(index)] //~ the index `a` cannot be an `Option`
            a: Option<u32>,
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(index)]
            a: u32,
        }
        Ok(())
    }
}

mod option_on_a_parameter {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N<#[patchframe(skip)] T> { //~ `skip` belongs on a field of a schema, not on a generic parameter
            a: T,
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N<T> {
            a: T,
        }
        Ok(())
    }
}

mod options_of_serde_on_the_struct {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        #[patchframe(rename_all = "camelCase", deny_unknown_fields, nonsense)] //~ there is no option `deny_unknown_fields`; other columns are always ignored, and `Erased` reads them all //~ there is no option `nonsense`; a schema takes `rename_all`, `default`, `slice_by`, `crate`
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        #[patchframe(rename_all = "camelCase")]
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod options_with_no_comma {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(index rename = "x")] //~ `index` takes no value, and a comma parts options
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(index, rename = "x")]
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod other_on_a_field {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(other)] //~ `other` belongs on a variant, not on a field of a schema
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(default)]
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod prefix_without_flatten {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(prefix = "x_")] //~ `prefix` goes with `flatten`; for one column, use `rename`
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(rename = "x_")]
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod primary_key {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(primary_key)] //~ there is no option `primary_key`; mark the field `index`
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(index)]
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod rename_given_twice {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(rename = "x", rename = "y")] //~ `rename` is given twice
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(rename = "x")]
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod rename_on_the_struct {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        #[patchframe(rename = "rows")] //~ `rename` belongs on a field of a schema, not on a schema
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        #[patchframe(rename_all = "UPPERCASE")]
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod rename_to_nothing {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(rename = "")] //~ `rename` cannot be empty
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(rename = "x")]
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod rename_with_no_quotes {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(rename = x)] //~ expected `rename = "name"`
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(rename = "x")]
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod rename_with_no_value {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(rename)] //~ expected `rename = "name"`
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(rename = "x")]
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod skip_with_an_index {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(skip, index)] //~ `skip` cannot be combined with `index`
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(skip)]
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod slice_by_names_a_missing_field {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            span: Slice<Time>,
            #[patchframe(slice_by = spam)] //~ `N` has no field `spam` to slice by; did you mean `span`?
            audio: Audio,
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            span: Slice<Time>,
            #[patchframe(slice_by = span)]
            audio: Audio,
        }
        Ok(())
    }
}

mod slices_in_a_tuple {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            rows: Slice<Y>,
            columns: Slice<X>,
            #[patchframe(slice_by = (rows, columns))] //~ expected `slice_by = field`; for several, repeat the option
            b: Raster<u8>,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            rows: Slice<Y>,
            columns: Slice<X>,
            #[patchframe(slice_by = rows, slice_by = columns)]
            b: Raster<u8>,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod struct_default_with_no_impl {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        #[patchframe(default)] //~ the trait bound `N: Default` is not satisfied
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        #[derive(Default)]
        #[patchframe(default)]
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod two_variants_with_one_label {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        enum N {
            A,
            #[patchframe(rename = "A")]
            C, //~ the label `A` is used twice
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        enum N {
            A,
            #[patchframe(rename = "B")]
            C,
        }
        Ok(())
    }
}

mod unit_struct_that_is_then_used {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N; //~ a schema needs named fields, because they name its columns
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N { a: u8 }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod unknown_case {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        #[patchframe(rename_all = "Sentence")] //~ there is no case "Sentence"; use one of ["lowercase", "UPPERCASE", "PascalCase", "camelCase", "snake_case", "SCREAMING_SNAKE_CASE", "kebab-case", "SCREAMING-KEBAB-CASE"]
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        #[patchframe(rename_all = "UPPERCASE")]
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod unknown_option_on_the_struct {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        #[patchframe(nonsense)] //~ there is no option `nonsense`; a schema takes `rename_all`, `default`, `slice_by`, `crate`
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        #[patchframe(rename_all = "camelCase")]
        struct N {
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod window_that_leaves_an_array_whole {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            window: Slice<(Y, X)>,
            #[patchframe(slice_by = window)]
            image: Raster<u8>,
            mask: Raster<u8>, //~ evaluation panicked: `window` does not cut `mask`; give it `#[patchframe(slice_by = window)]`, or `#[patchframe(uncut)]` if that is meant
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            window: Slice<(Y, X)>,
            #[patchframe(slice_by = window)]
            image: Raster<u8>,
            #[patchframe(uncut)]
            overview: Raster<u8>,
            sound: Audio,
        }
        Ok(())
    }
}

mod with_a_module {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(with = "seconds")] //~ there is no option `with`; implement `CustomValue` for a newtype
            b: std::time::Instant,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(skip)]
            b: Option<std::time::Instant>,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}
