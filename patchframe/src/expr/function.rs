//! Functions that a saved expression can name.

use super::{Computed, Expr, Origin, Selection};
use crate::error::{Result, ensure};
use crate::schema::{Column, Kind, Value};
use crate::util::sealed::for_tuples;
use std::fmt;
use std::sync::Arc;

/// What a [`Function`] takes: the type of one field, or a tuple of them. Sealed.
#[diagnostic::on_unimplemented(
    message = "a `Function` cannot take `{Self}`",
    note = "give the type of a field, such as `Lazy<f32, Time>`, or a tuple of such types"
)]
pub trait Arguments: 'static {
    /// The expressions that supply them.
    type Exprs: Selection;

    #[doc(hidden)]
    fn kinds() -> Vec<Kind>;
}

#[diagnostic::do_not_recommend]
impl<T: Value> Arguments for T {
    type Exprs = Expr<T>;

    fn kinds() -> Vec<Kind> {
        vec![T::kind()]
    }
}

macro_rules! tuple {
    ($($t:ident $i:tt),*) => {
        impl<$($t: Value),*> Arguments for ($($t,)*) {
            type Exprs = ($(Expr<$t>,)*);

            fn kinds() -> Vec<Kind> {
                vec![$($t::kind()),*]
            }
        }
    };
}
for_tuples!(tuple);

type Loaded<In> = <<In as Arguments>::Exprs as Selection>::Loaded;

/// A function with a stable name, so that couplings and chains which call it can be saved.
///
/// `In` gives the types of the fields; the function receives their values, with arrays read.
/// Functions of one name count as equal, so give a new name to a new meaning.
///
/// ```
/// use patchframe::Function;
/// use patchframe::ndarray::{Array1, array};
/// use patchframe::prelude::*;
///
/// const PEAK: Function<Lazy<i16, Time>, i16> =
///     Function::new("example.peak", |samples: Array1<i16>| samples.fold(0, |peak, &at| peak.max(at)));
///
/// #[derive(Schema)]
/// struct Clip { audio: Lazy<i16, Time> }
///
/// let clips = Dataset::from_rows([Clip { audio: Lazy::from_array(array![3, 9, 4]) }])?;
/// assert_eq!(clips.column(|c| c.audio.call(PEAK))?[0], 9);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub struct Function<In: Arguments, Out> {
    name: &'static str,
    body: Body<Loaded<In>, Out>,
}

enum Body<In, Out> {
    Total(fn(In) -> Out),
    Fallible(fn(In) -> Result<Out>),
}

impl<In: Arguments, Out: Value> Function<In, Out> {
    /// Names `body`.
    pub const fn new(name: &'static str, body: fn(Loaded<In>) -> Out) -> Self {
        Self { name, body: Body::Total(body) }
    }

    /// Names a `body` that can fail.
    pub const fn fallible(name: &'static str, body: fn(Loaded<In>) -> Result<Out>) -> Self {
        Self { name, body: Body::Fallible(body) }
    }

    /// Its name in saved files.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    pub(crate) fn computed(self) -> Computed {
        let (name, wanted) = (self.name, In::kinds());
        let unchecked =
            Computed::new::<In::Exprs, Out>(Origin::Named(name), move |values| match self.body {
                Body::Total(body) => Ok(body(values)),
                Body::Fallible(body) => body(values),
            });
        // A file can pair the name with any fields.
        let body = Arc::clone(&unchecked.body);
        let checked = move |inputs: &[Column], len| {
            let given = || inputs.iter().map(|input| &input.kind);
            let fits = wanted.iter().zip(given()).all(|(wanted, given)| wanted.accepts(given));
            ensure!(
                fits && inputs.len() == wanted.len(),
                SchemaMismatch,
                "the function `{name}` takes ({}), not ({})",
                list(wanted.iter()),
                list(given())
            );
            body(inputs, len)
        };
        Computed { body: Arc::new(checked), ..unchecked }
    }
}

fn list<'a>(kinds: impl Iterator<Item = &'a Kind>) -> String {
    kinds.map(Kind::to_string).collect::<Vec<_>>().join(", ")
}

impl<In, Out> Copy for Body<In, Out> {}
impl<In, Out> Clone for Body<In, Out> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<In: Arguments, Out> Copy for Function<In, Out> {}
impl<In: Arguments, Out> Clone for Function<In, Out> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<In: Arguments, Out> fmt::Debug for Function<In, Out> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Function").field(&self.name).finish()
    }
}
