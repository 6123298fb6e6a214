//! A Rust function of each row's values.

use super::Selection;
use crate::error::Result;
use crate::schema::internal::RowReader;
use crate::schema::{Column, Kind, Value};
use std::fmt;
use std::panic::Location;
use std::sync::Arc;

type Body = dyn Fn(&[Column], usize) -> Result<Column> + Send + Sync;

#[derive(Clone)]
pub struct Computed {
    /// Where the closure was handed over.
    pub location: &'static Location<'static>,
    /// The kind of its results.
    pub kind: Kind,
    body: Arc<Body>,
}

impl Computed {
    #[track_caller]
    pub fn new<F: Selection, U: Value>(
        function: impl Fn(F::Loaded) -> Result<U> + Send + Sync + 'static,
    ) -> Self {
        let load: fn(&mut RowReader<'_>) -> Result<F::Loaded> = F::load;
        let body = move |inputs: &[Column], len: usize| {
            let result = |row| match load(&mut RowReader::new(&[], inputs, row)) {
                // Only the missing side of a join holds nulls that its types do not allow.
                Err(error) if error.kind() == crate::ErrorKind::Null => Ok(None),
                loaded => function(loaded?).map(Some).map_err(|error| error.at_position(row)),
            };
            U::collect((0..len).map(result).collect::<Result<Vec<_>>>()?.into_iter())
        };
        Self { location: Location::caller(), kind: U::kind(), body: Arc::new(body) }
    }

    /// One result for each of the `len` rows of `inputs`, holding one row's arrays at a time.
    pub fn run(&self, inputs: &[Column], len: usize) -> Result<Column> {
        (self.body)(inputs, len)
    }
}

/// Two closures from one line may capture different values, so only clones are equal.
impl PartialEq for Computed {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.body, &other.body)
    }
}

impl fmt::Display for Computed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<closure at {}:{}>", self.location.file(), self.location.line())
    }
}

impl fmt::Debug for Computed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
