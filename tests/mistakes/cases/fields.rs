// Mistakes in the types of fields.

include!("../fixture.rs");

mod array_declared_in_seconds {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            audio: Lazy<f32, (Channel, Seconds)>, //~ `Lazy<f32, (Channel, Seconds)>` cannot be stored in a column //~ `(Channel, Seconds)` is not a dimension or a tuple of dimensions that all differ
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            audio: Lazy<f32, (Channel, Time)>,
        }
        Ok(())
    }
}

mod char_as_a_field {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: char, //~ `char` cannot be stored in a column
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: String,
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }
}

mod default_of_a_type_with_none {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(default)]
            b: Sound, //~ the trait bound `Sound: Default` is not satisfied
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
            b: Option<Sound>,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod default_of_an_array {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(default)]
            b: Option<Audio>, //~ `default` stands in for a column of a table, which cannot hold `Option<Lazy<f32, (Channel, Time)>>`
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(uncut)]
            b: Option<Audio>,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod default_of_another_type {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)] //~ mismatched types
        struct N {
            a: u32,
            #[patchframe(default = String::new)]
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
            #[patchframe(default = u32::default)]
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod default_that_does_not_exist {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(default = three)] //~ cannot find function `three` in this scope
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
            #[patchframe(default = u32::default)]
            b: u32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod dimension_twice_in_an_array {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            image: Lazy<u8, (Y, Y)>, //~ `Lazy<u8, (Y, Y)>` cannot be stored in a column //~ `(Y, Y)` is not a dimension or a tuple of dimensions that all differ
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            image: Lazy<u8, (Y, X)>,
        }
        Ok(())
    }
}

mod fixed_array_of_slices {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: [Slice<X>; 2], //~ `[Slice<X>; 2]` cannot be stored in a column
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: [u8; 2],
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }
}

mod flatten_of_a_list {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(flatten)]
            b: Vec<Price>, //~ `Vec<Price>` is not a struct with `#[derive(Schema)]`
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
            b: Option<Price>,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod flatten_of_a_value {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(flatten)]
            b: f64, //~ `f64` is not a struct with `#[derive(Schema)]`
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

mod float_in_an_index_of_two {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(index)]
            a: u8,
            #[patchframe(index)]
            b: f32, //~ `f32` cannot be an index or a key
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(index)]
            a: u8,
            #[patchframe(index)]
            b: i32,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod float_index {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(index)]
            a: f64, //~ `f64` cannot be an index or a key
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(index)]
            a: i64,
        }
        Ok(())
    }
}

mod implementing_a_sealed_trait {
    use super::*;

    fn wrong() -> Result {
        struct N;
        impl patchframe::expr::Level for N {} //~ the trait bound `N: Sealed` is not satisfied
        Ok(())
    }

    fn right() -> Result {
        struct N;
        Ok(())
    }
}

mod lazy_of_text {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: Lazy<String, X>, //~ `Lazy<String, X>` cannot be stored in a column //~ `String` cannot be an array element
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: Lazy<u8, X>,
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }
}

mod lazy_with_a_rank {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: Lazy<u8, patchframe::ndarray::Ix3>, //~ `Lazy<u8, Dim<[usize; 3]>>` cannot be stored in a column //~ `Dim<[usize; 3]>` is not a dimension or a tuple of dimensions that all differ
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: Lazy<u8, (Band, Y, X)>,
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }
}

mod list_as_an_index {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(index)]
            a: Vec<u8>, //~ `Vec<u8>` cannot be an index or a key
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(index)]
            a: String,
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }
}

mod list_of_arrays {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: Vec<Raster<u8>>, //~ `Vec<Lazy<u8, (Band, Y, X)>>` cannot be stored in a column
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: Raster<u8>,
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }
}

mod list_of_slices {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: Vec<Slice<X>>, //~ `Vec<Slice<X>>` cannot be stored in a column
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: Vec<i64>,
        }
        Ok(())
    }
}

mod list_of_usize {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: Vec<usize>, //~ `Vec<usize>` cannot be stored in a column
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: Vec<u64>,
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }
}

mod map_as_a_field {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: std::collections::HashMap<String, u8>, //~ `HashMap<String, u8>` cannot be stored in a column
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: Vec<u8>,
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }
}

mod name_twice_through_flatten {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N { //~ field `price` is `Ambiguous` in `N`, but must be `f64`
            #[patchframe(flatten)]
            tick: Tick,
            price: f64,
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(flatten)]
            tick: Tick,
            cost: f64,
        }
        Ok(())
    }
}

mod ndarray_as_a_field {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: Array2<f32>, //~ `ArrayBase<OwnedRepr<f32>, Dim<[usize; 2]>, f32>` cannot be stored in a column
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: Lazy<f32, (Y, X)>,
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }
}

mod nested_schema_without_flatten {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            tick: Tick, //~ `Tick` cannot be stored in a column
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(flatten)]
            tick: Tick,
        }
        Ok(())
    }
}

mod option_of_an_option {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: Option<Option<u8>>, //~ `Option<Option<u8>>` cannot be stored in a column
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: Option<u8>,
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }
}

mod option_of_usize {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: Option<usize>, //~ `Option<usize>` cannot be stored in a column
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: Option<u64>,
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }
}

mod parameter_that_is_no_value {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N<T> {
            a: T,
        }
        Dataset::from_rows([N { a: 1_usize }])?; //~ `usize` cannot be stored in a column
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N<T> {
            a: T,
        }
        Dataset::from_rows([N { a: 1_u64 }])?;
        Ok(())
    }
}

mod portable_without_serde {
    use super::*;

    fn wrong() -> Result {
        struct N;
        impl Operator<Tick> for N {
            const NAME: &str = "n";
            type Capability = Portable; //~ `N` cannot claim to be `Portable`
            type Output = Tick;
            fn run(&self, t: &Dataset<Tick>) -> Result<Dataset<Tick>> {
                t.head(1)
            }
        }
        Ok(())
    }

    fn right() -> Result {
        struct N;
        impl Operator<Tick> for N {
            const NAME: &str = "n";
            type Capability = Runtime;
            type Output = Tick;
            fn run(&self, t: &Dataset<Tick>) -> Result<Dataset<Tick>> {
                t.head(1)
            }
        }
        Ok(())
    }
}

mod skip_of_a_type_with_no_default {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(skip)]
            b: std::time::Instant, //~ the trait bound `Instant: Default` is not satisfied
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

mod slice_by_along_other_dimensions {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            window: Slice<X>,
            #[patchframe(slice_by = window)]
            b: Audio, //~ `X` does not measure any dimension of `(Channel, Time)`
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

mod slice_by_an_option_array_not_option {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            span: Option<Slice<Time>>,
            #[patchframe(slice_by = span)]
            audio: Audio, //~ this can be null, so the `Lazy<f32, (Channel, Time)>` field that depends on it must be an `Option`
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            span: Option<Slice<Time>>,
            #[patchframe(slice_by = span)]
            audio: Option<Audio>,
        }
        Ok(())
    }
}

mod slice_by_names_a_non_slice_field {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            span: f64,
            #[patchframe(slice_by = span)]
            audio: Audio, //~ `f64` is not a `Slice`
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

mod slice_by_on_a_number {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            window: Slice<X>,
            #[patchframe(slice_by = window)]
            b: u8, //~ `u8` is not a `Lazy` array, so it cannot be sliced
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

mod static_str_as_a_field {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: &'static str, //~ `&'static str` cannot be stored in a column
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: String,
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }
}

mod struct_sliced_along_no_array {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        #[patchframe(slice_by = window)] //~ evaluation panicked: `window` is not a `Slice` along the dimensions of any array here
        struct N {
            a: u8,
            window: Slice<Time>,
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

mod struct_sliced_by_an_option {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        #[patchframe(slice_by = window)]
        struct N {
            a: u8,
            window: Option<Slice<X>>,
            image: Raster<u8>, //~ evaluation panicked: `window` can be null, so `image` must be an `Option`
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
            window: Option<Slice<X>>,
            image: Option<Raster<u8>>,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod tuple_as_a_field {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: (f32, f32), //~ `(f32, f32)` cannot be stored in a column
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: [f32; 2],
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }
}

mod uncut_on_a_number {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(uncut)]
            b: u8, //~ `u8` is not a `Lazy` array
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u32,
            #[patchframe(uncut)]
            b: Audio,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod unknown_type {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: Strng, //~ cannot find type `Strng` in this scope
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: String,
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }
}

mod unsupported_field_type {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: std::fs::File, //~ `File` cannot be stored in a column
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: std::path::PathBuf,
        }
        Ok(())
    }
}

mod usize_field {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: usize, //~ `usize` cannot be stored in a column
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u64,
        }
        Ok(())
    }
}

mod usize_index {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(index)]
            a: usize, //~ `usize` cannot be an index or a key
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            #[patchframe(index)]
            a: u64,
        }
        let rows = Dataset::<N>::from_rows([])?;
        rows.select::<N>()?.batches(2, |c| (c.a, c));
        Ok(())
    }
}

mod usize_that_is_then_used {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        struct N {
            a: usize, //~ `usize` cannot be stored in a column
        }
        N::read_csv("a.csv")?.sort_by(|c| c.a + 1)?.column(|c| c.a)?.sum();
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        struct N {
            a: u64,
        }
        N::read_csv("a.csv")?.sort_by(|c| c.a + 1)?.column(|c| c.a)?.sum();
        Ok(())
    }
}
