//! A Rust function of each row's values.

use super::Selection;
use crate::error::Result;
use crate::schema::internal::RowReader;
use crate::schema::{Column, Kind, Value};
use std::any::{Any, TypeId};
use std::fmt;
use std::panic::Location;
use std::sync::Arc;

type Body = dyn Fn(&[Column], usize) -> Result<Column> + Send + Sync;

#[derive(Clone)]
pub struct Computed {
    pub origin: Origin,
    /// The kind of its results.
    pub kind: Kind,
    pub body: Arc<Body>,
    /// The types of a closure that captures nothing and of its inputs, which say all that it does.
    pub code: Option<(TypeId, TypeId)>,
}

/// What a saved expression can say about some code.
#[derive(Clone)]
pub enum Origin {
    /// With where it was handed over.
    Closure(&'static Location<'static>),
    Named(&'static str),
    /// Verbs that run inside each cell of a bundle.
    Chain(Arc<dyn Verbs>),
    /// Expressions that run inside each cell, and give one value for it.
    Gathered(Arc<dyn Verbs>),
}

pub trait Verbs: Any + fmt::Display + Send + Sync {}

impl Computed {
    pub fn new<F: Selection, U: Value>(
        origin: Origin,
        function: impl Fn(F::Loaded) -> Result<U> + Send + Sync + 'static,
    ) -> Self {
        let load: fn(&mut RowReader<'_>) -> Result<F::Loaded> = F::load;
        let is_bare = matches!(origin, Origin::Closure(_)) && size_of_val(&function) == 0;
        let code = is_bare.then(|| (function.type_id(), TypeId::of::<F::Loaded>()));
        let body = move |inputs: &[Column], len: usize| {
            let result = |row| match load(&mut RowReader::new(&[], inputs, row)) {
                // Only the missing side of a join holds nulls that its types do not allow.
                Err(error) if error.kind() == crate::ErrorKind::Null => Ok(None),
                loaded => function(loaded?).map(Some).map_err(|error| error.at_position(row)),
            };
            U::collect((0..len).map(result).collect::<Result<Vec<_>>>()?.into_iter())
        };
        Self { origin, kind: U::kind(), body: Arc::new(body), code }
    }

    /// One result for each of the `len` rows of `inputs`, holding one row's arrays at a time.
    pub fn run(&self, inputs: &[Column], len: usize) -> Result<Column> {
        (self.body)(inputs, len)
    }
}

/// Two closures from one line may capture different values, so unless they capture nothing, only
/// their clones are equal.
impl PartialEq for Computed {
    fn eq(&self, other: &Self) -> bool {
        match (&self.origin, &other.origin) {
            (Origin::Named(own), Origin::Named(name)) => own == name && self.kind == other.kind,
            _ => {
                Arc::ptr_eq(&self.body, &other.body)
                    || (self.code.is_some() && self.code == other.code)
            }
        }
    }
}

impl fmt::Display for Computed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.origin {
            Origin::Closure(at) => write!(f, "<closure at {}:{}>", at.file(), at.line()),
            Origin::Named(name) => f.write_str(name),
            Origin::Gathered(gathered) => write!(f, "{gathered}"),
            Origin::Chain(verbs) => write!(f, "each[{verbs}]"),
        }
    }
}

impl fmt::Debug for Computed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
