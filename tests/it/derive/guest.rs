//! Generated code hides no name, needs no import, and passes the strictest lints.

pub mod strict {
    //! Nothing here may warn.
    #![forbid(missing_docs, missing_debug_implementations, unused_qualifications, unused_imports)]
    #![forbid(dead_code, non_camel_case_types, private_bounds, private_interfaces, unsafe_code)]
    #![forbid(non_upper_case_globals, unnameable_types, unused_results, single_use_lifetimes)]

    use patchframe::{Dimension, Lazy, Schema, Slice, Value};

    #[derive(Value, Debug)]
    struct Secret(u8);

    /// A public newtype of a private one.
    #[derive(Value, Debug)]
    pub struct Token(Secret);

    /// With no other derive than `Debug`.
    #[derive(Dimension, Debug)]
    pub struct Depth(pub i64);

    /// It has the name that the batch of `Core` would have.
    #[derive(Value, Debug)]
    pub enum CoreBatch {
        /// One.
        First = 3,
    }

    /// So has this, for its handles.
    #[derive(Schema, Debug)]
    pub struct CoreCols {
        /// Named as a generated field is.
        pub __base: u8,
    }

    /// A public row with a private field of a private type.
    #[derive(Schema, Debug)]
    #[patchframe(slice_by = window)]
    pub struct Core {
        secret: Secret,
        /// Documented.
        pub batch: CoreBatch,
        /// Flattened.
        #[patchframe(flatten)]
        pub cols: CoreCols,
        /// A keyword.
        pub r#type: Token,
        window: Slice<Depth>,
        /// Sliced.
        pub data: Lazy<u8, Depth>,
    }

    /// One row.
    pub fn core() -> patchframe::Result<Core> {
        let (window, data) =
            (Slice::new(Depth(1)..)?, Lazy::from_array(patchframe::ndarray::array![1, 2]));
        let (cols, r#type) = (CoreCols { __base: 4 }, Token(Secret(5)));
        Ok(Core { secret: Secret(1), batch: CoreBatch::First, cols, r#type, window, data })
    }
}

#[allow(dead_code, non_camel_case_types)]
mod bare {
    struct str;
    struct usize;
    struct Option;
    struct Result;
    use ::patchframe as renamed;

    #[derive(renamed::Value)]
    #[patchframe(crate = renamed)]
    pub enum Kind {
        Ok = 1,
        Err,
    }

    #[derive(renamed::Dimension)]
    #[patchframe(crate = "self::renamed")]
    struct Depth(i64);

    #[derive(renamed::Schema)]
    #[patchframe(crate = self::renamed)]
    pub struct Row {
        #[patchframe(default)]
        pub count: u8,
        pub kind: Kind,
    }
}

macro_rules! schema {
    ($name:ident { $($field:ident: $ty:ty),* }) => {
        #[derive(patchframe::Schema)]
        struct $name { $(#[patchframe(flatten)] $field: $ty),* }
    };
}
schema!(ByMacro { row: Option<bare::Row> });

#[test]
fn strict_and_bare_modules_derive_working_schemas() -> patchframe::Result {
    let cores = patchframe::Dataset::from_rows([strict::core()?])?;
    let batch = cores.column(|c| c)?;
    assert_eq!((batch.batch[0], batch.cols.__base[0], batch.data[[0, 0]]), (3, 4, 2));
    assert!(format!("{batch:?}").contains("type: [5]"), "{batch:?}");
    let row = Some(bare::Row { count: 1, kind: bare::Kind::Err });
    assert_eq!(
        patchframe::Dataset::from_rows([ByMacro { row }])?.column(|c| c.row.count)?,
        [Some(1)]
    );
    Ok(())
}
