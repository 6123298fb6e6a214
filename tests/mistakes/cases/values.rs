// Mistakes in `derive(Value)` and `derive(Dimension)`.

include!("../fixture.rs");

mod alias_of_another_variant {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        enum V {
            A,
            #[patchframe(alias = "A")]
            B, //~ the label `A` is used twice
        }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        enum V {
            A,
            #[patchframe(alias = "b")]
            B,
        }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod codes_with_no_discriminants {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        #[patchframe(codes)] //~ `codes` writes discriminants, so give them: `Water = 1`
        enum V { A }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        #[patchframe(codes)]
        enum V { A = 1 }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod dimension_of_floats {
    use super::*;

    fn wrong() -> Result {
        #[derive(Dimension)]
        struct D(f64); //~ a dimension counts samples in an `i64`, not in `f64`
        #[derive(Schema)]
        struct N {
            a: Lazy<u8, (D, X)>,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Dimension)]
        struct D(i64);
        #[derive(Schema)]
        struct N {
            a: Lazy<u8, (D, X)>,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod dimension_of_usize {
    use super::*;

    fn wrong() -> Result {
        #[derive(Dimension)]
        struct D(usize); //~ a dimension counts samples in an `i64`, not in `usize`
        #[derive(Schema)]
        struct N {
            a: Lazy<u8, (D, X)>,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Dimension)]
        struct D(i64);
        #[derive(Schema)]
        struct N {
            a: Lazy<u8, (D, X)>,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod dimension_that_is_an_enum {
    use super::*;

    fn wrong() -> Result {
        #[derive(Dimension)]
        enum D { A } //~ a dimension wraps one position: `struct D(i64);`
        #[derive(Schema)]
        struct N {
            a: Lazy<u8, (D, X)>,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Dimension)]
        struct D(i64);
        #[derive(Schema)]
        struct N {
            a: Lazy<u8, (D, X)>,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod dimension_with_no_position {
    use super::*;

    fn wrong() -> Result {
        #[derive(Dimension)]
        struct D; //~ a dimension wraps one position: `struct D(i64);`
        #[derive(Schema)]
        struct N {
            a: Lazy<u8, (D, X)>,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Dimension)]
        struct D(i64);
        #[derive(Schema)]
        struct N {
            a: Lazy<u8, (D, X)>,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod enum_with_no_derive {
    use super::*;

    fn wrong() -> Result {
        enum V { A }
        #[derive(Schema)]
        struct N {
            a: V, //~ `V` cannot be stored in a column
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        enum V { A }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        let rows = Dataset::<N>::from_rows([])?.filter(|c| c.a.eq(c.a))?;
        rows.select::<N>()?.batches(2, |c| c);
        Ok(())
    }
}

mod enum_with_no_variants {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        enum V {} //~ a category needs at least one variant
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        enum V { A }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod member_as_an_index {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        struct V {
            #[patchframe(index)] //~ `index` belongs on a field of a schema, not on a member of a nested struct
            a: u8,
        }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        struct V {
            #[patchframe(default)]
            a: u8,
        }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod member_of_usize {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        struct V { a: usize } //~ `usize` cannot be a member of a nested struct
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        struct V { a: u64 }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod member_that_is_an_array {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        struct V { a: Audio } //~ `Lazy<f32, (Channel, Time)>` cannot be a member of a nested struct
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        struct V { a: Vec<f32> }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod misspelt_option_on_a_dimension {
    use super::*;

    fn wrong() -> Result {
        #[derive(Dimension)]
        #[patchframe(aliases = "d")] //~ there is no option `aliases`; did you mean `alias`?
        struct D(i64);
        #[derive(Schema)]
        struct N {
            a: Lazy<u8, (D, X)>,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Dimension)]
        #[patchframe(alias = "d")]
        struct D(i64);
        #[derive(Schema)]
        struct N {
            a: Lazy<u8, (D, X)>,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod misspelt_option_on_a_variant {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        enum V {
            #[patchframe(alais = "a")] //~ there is no option `alais`; did you mean `alias`?
            A,
        }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        enum V {
            #[patchframe(alias = "a")]
            A,
        }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod newtype_of_an_array {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        struct V(Audio); //~ a newtype in a column cannot wrap `Lazy<f32, (Channel, Time)>`
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        struct V(Vec<f32>);
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod newtype_of_an_option {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        struct V(Option<u8>); //~ a newtype in a column cannot wrap `Option<u8>`
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        struct V(u8);
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod newtype_of_usize {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        struct V(usize); //~ a newtype in a column cannot wrap `usize`
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        struct V(u64);
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod option_inside_a_newtype {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        struct V(#[patchframe(rename = "x")] u8); //~ `rename` belongs on a field of a schema, not on the field of a newtype
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        struct V(u8);
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod rename_on_an_enum {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        #[patchframe(rename = "lowercase")] //~ `rename` belongs on a variant, not on an enum
        enum V { A }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        #[patchframe(rename_all = "lowercase")]
        enum V { A }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod skip_on_a_variant {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        enum V {
            A,
            #[patchframe(skip)] //~ `skip` belongs on a field of a schema, not on a variant
            B,
        }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        enum V {
            A,
            #[patchframe(other)]
            B,
        }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod struct_that_holds_itself {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        struct V { children: Vec<V> } //~ a value cannot hold itself; give each a row, and link them with a `Ref`
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        struct V { children: Vec<u8> }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod transparent_newtype {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        #[patchframe(transparent)] //~ there is no option `transparent`; a newtype is always stored as what it wraps
        struct V(u8);
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        struct V(u8);
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod tuple_struct_of_two {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        struct V(f32, f32); //~ a value is an enum with no data, a newtype, or a struct with named fields
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        struct V(f32);
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod two_other_variants {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        enum V {
            #[patchframe(other)]
            A,
            #[patchframe(other)] //~ only one variant can be `other`
            B,
        }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        enum V {
            #[patchframe(other)]
            A,
            B,
        }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod unknown_option_on_an_enum {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        #[patchframe(nonsense)] //~ there is no option `nonsense`; an enum takes `rename_all`, `codes`, `crate`
        enum V { A }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        #[patchframe(rename_all = "lowercase")]
        enum V { A }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod variant_renamed_twice {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        enum V {
            #[patchframe(rename = "a")]
            #[patchframe(rename = "b")] //~ `rename` is given twice
            A,
        }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        enum V {
            #[patchframe(rename = "a")]
            #[patchframe(alias = "b")]
            A,
        }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}

mod variant_with_data_that_is_then_used {
    use super::*;

    fn wrong() -> Result {
        #[derive(Value)]
        enum V { A(u8) } //~ a category's variants cannot carry data
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }

    fn right() -> Result {
        #[derive(Value)]
        enum V { A }
        #[derive(Schema)]
        struct N {
            a: V,
        }
        Dataset::<N>::from_rows([])?.batches(2, |c| c.a);
        Ok(())
    }
}
