//! What can go to Python.

use super::dlpack::{Home, Offer};
use super::faults::exception;
use super::form::Form;
use super::runtime::runtime;
use crate::array::{AnyArray, Element};
use crate::bridge::{AnyBatch, BatchArray, NamedBatch};
use crate::dims::{AnySlice, Axes, Slice, Ticks};
use crate::error::Result;
use crate::loader::{Annotations, Draw, Mixed, Padded};
use crate::schema::internal::{Category, Stacker};
use crate::schema::{AnyValue, Bytes, Column, CustomValue, Kind, Ref, RowId, Schema, Value, With};
use crate::time::{Date, Timestamp};
use crate::util::debug::opaque_debug;
use crate::util::sealed::for_tuples;
use ndarray::{Array, Dimension};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PySlice, PyTuple};
use std::path::PathBuf;
use std::time::Duration;

/// What an exported function can return, or a batch can hold.
///
/// | Rust | Python |
/// | --- | --- |
/// | A loader, a dataset | `Loader`, `Table` |
/// | An array | A tensor, with no copy |
/// | A struct that is a [`NamedBatch`], such as `Padded` | A named tuple |
/// | A tuple, a `Vec`, an `Option`, `()` | A tuple, a list, the value or `None`, `None` |
/// | A number, `bool`, `String`, `PathBuf`, `Bytes` | The like |
/// | `Date`, `Timestamp`, `Duration` | `numpy.datetime64` and `numpy.timedelta64` |
/// | A `Slice` | A `dict` from each dimension's name to a `slice` |
/// | An enum, a newtype, a `Ref` | Its class number, what it stores, its index value |
/// | An `AnyValue` | As above if it is a plain value or a slice, and else its text |
/// | A `Draw` | Its position, and whether it is a repeat |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot go to Python",
    note = "a function can return loaders, datasets, arrays, plain values, and tuples or lists of them"
)]
pub trait ToPython: Send + 'static {
    #[doc(hidden)]
    fn form() -> Form;
    #[doc(hidden)]
    fn hand_over(self) -> Handover;
}

pub(super) type Object<'py> = PyResult<Bound<'py, PyAny>>;

/// A value on its way to a thread that holds the GIL.
pub struct Handover(Box<Convert>);
opaque_debug!(Handover);

/// It is given the Python function that makes a tensor of an [`Offer`].
type Convert = dyn for<'py> FnOnce(&Bound<'py, PyAny>) -> Object<'py> + Send;

impl Handover {
    pub(super) fn new(
        convert: impl for<'py> FnOnce(&Bound<'py, PyAny>) -> Object<'py> + Send + 'static,
    ) -> Self {
        Self(Box::new(convert))
    }

    pub(super) fn plain(value: impl for<'py> IntoPyObject<'py> + Send + 'static) -> Self {
        Self::new(|tensor| value.into_bound_py_any(tensor.py()))
    }

    fn checked(value: Result<Self>) -> Self {
        Self::new(|tensor| value.map_err(|error| exception(tensor.py(), &error))?.finish(tensor))
    }

    fn array(array: BatchArray, home: Option<Home>) -> Self {
        Self::new(|tensor| tensor.call1((Offer::new(array, home),)))
    }

    /// By way of the neutral batch.
    pub fn of_batch<B: NamedBatch + ToPython>(batch: B) -> Self {
        Self::new(|tensor| {
            let (py, form) = (tensor.py(), B::form());
            let parts = parts(batch.into(), &form, None, tensor)?;
            runtime(py)?.call_method1("assemble", (form.describe(py)?, parts))
        })
    }

    pub(super) fn finish<'py>(self, tensor: &Bound<'py, PyAny>) -> Object<'py> {
        self.0(tensor)
    }
}

/// Each array and list of a batch, in order.
pub(super) fn parts<'py>(
    mut batch: AnyBatch,
    form: &Form,
    home: Option<&Home>,
    tensor: &Bound<'py, PyAny>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let mut leaves = Vec::new();
    form.leaves(&mut leaves);
    let part = |leaf: &Form| {
        let part = match leaf {
            Form::List(_, take) => take(&mut batch),
            _ => batch.take_array(|array| Ok(Handover::array(array, home.cloned()))),
        };
        Handover::checked(part).finish(tensor)
    };
    leaves.into_iter().map(part).collect()
}

macro_rules! plain {
    ($($($ty:ty),* => $annotation:literal, $convert:expr;)*) => {$($(
        impl ToPython for $ty {
            fn form() -> Form {
                Form::Plain($annotation)
            }

            fn hand_over(self) -> Handover {
                let convert: fn(Self) -> Handover = $convert;
                convert(self)
            }
        }
    )*)*};
}
plain! {
    i8, i16, i32, i64, u8, u16, u32, u64, usize => "int", Handover::plain;
    f32, f64 => "float", Handover::plain;
    bool => "bool", Handover::plain;
    String, &'static str => "str", Handover::plain;
    PathBuf => "pathlib.Path", Handover::plain;
    () => "None", |()| Handover::plain(None::<bool>);
    half::f16 => "float", |number| Handover::plain(number.to_f64());
    Bytes => "bytes", |bytes| Handover::plain(bytes.to_vec());
    RowId => "int", |id| Handover::plain(u64::from(id));
    Category => "int", |class| Handover::plain(class.0);
    Draw => "tuple[int, bool]", |draw| Handover::plain((draw.position(), draw.is_repeat()));
    // Python's own types would lose the nanoseconds.
    Date => "numpy.datetime64", |date| time("datetime64", date.unix_days().into(), "D");
    Timestamp => "numpy.datetime64", |at| time("datetime64", at.unix_nanos().into(), "ns");
    Duration => "numpy.timedelta64", |span| time("timedelta64", span.as_nanos() as i128, "ns");
    AnySlice => "dict[str, slice]", slices;
    AnyValue => "Any", any_value;
    AnyArray => "Array", |array| Handover::array(BatchArray::of_any(array), None);
}

macro_rules! stored {
    ($($(#[$needs:meta])? $ty:ty => $stored:ty,)*) => {$(
        $(#[$needs])?
        impl ToPython for $ty {
            fn form() -> Form {
                <$stored>::form()
            }

            fn hand_over(self) -> Handover {
                let stored = Column::of([self]).and_then(|column| column.get::<$stored>(0));
                Handover::checked(stored.map(<$stored>::hand_over))
            }
        }
    )*};
}
stored! {
    std::time::SystemTime => Timestamp,
    #[cfg(feature = "chrono")] chrono::DateTime<chrono::Utc> => Timestamp,
    #[cfg(feature = "chrono")] chrono::NaiveDate => Date,
    #[cfg(feature = "chrono")] chrono::TimeDelta => Duration,
    #[cfg(feature = "jiff")] jiff::Timestamp => Timestamp,
    #[cfg(feature = "jiff")] jiff::civil::Date => Date,
    #[cfg(feature = "jiff")] jiff::SignedDuration => Duration,
}

#[cfg(feature = "uuid")]
plain! {
    uuid::Uuid => "str", |id| id.to_string().hand_over();
}

impl<T: ToPython, const N: usize> ToPython for [T; N] {
    fn form() -> Form {
        Vec::<T>::form()
    }

    fn hand_over(self) -> Handover {
        Vec::from(self).hand_over()
    }
}

impl<T: ToPython> ToPython for crate::schema::Composite<T> {
    fn form() -> Form {
        T::form()
    }

    fn hand_over(self) -> Handover {
        self.0.hand_over()
    }
}

fn any_value(value: AnyValue) -> Handover {
    macro_rules! first_of {
        ($($ty:ty),*) => { None$(.or_else(|| value.get::<$ty>().ok().map(<$ty>::hand_over)))* };
    }
    first_of!(bool, i8, i16, i32, i64, u8, u16, u32, u64, half::f16, f32, f64)
        .or_else(|| first_of!(Bytes, Date, Timestamp, Duration, AnySlice))
        .unwrap_or_else(|| value.to_string().hand_over())
}

fn time(class: &'static str, count: i128, unit: &'static str) -> Handover {
    Handover::new(move |tensor| tensor.py().import("numpy")?.call_method1(class, (count, unit)))
}

fn slices(slice: AnySlice) -> Handover {
    Handover::new(move |tensor| {
        let (py, slices) = (tensor.py(), PyDict::new(tensor.py()));
        for (axis, span) in slice.axes.iter().zip(&slice.spans) {
            let bound = |ticks: i64| match axis.unit.ticks {
                _ if ticks == i64::MIN || ticks == i64::MAX => Handover::plain(None::<i64>),
                Ticks::Whole => Handover::plain(ticks),
                Ticks::Billionths => Handover::plain(ticks as f64 / 1e9),
                Ticks::Instant => Timestamp::from_unix_nanos(ticks).hand_over(),
            };
            let (start, stop) =
                (bound(span.start).finish(tensor)?, bound(span.stop).finish(tensor)?);
            let step = (span.step != 1).then_some(span.step);
            slices.set_item(&*axis.dim, py.get_type::<PySlice>().call1((start, stop, step))?)?;
        }
        Ok(slices.into_any())
    })
}

impl<A: Axes> ToPython for Slice<A> {
    fn form() -> Form {
        AnySlice::form()
    }

    fn hand_over(self) -> Handover {
        self.erase().hand_over()
    }
}

impl<S: Schema<Index: ToPython>> ToPython for Ref<S> {
    fn form() -> Form {
        S::Index::form()
    }

    fn hand_over(self) -> Handover {
        self.into_label().hand_over()
    }
}

#[diagnostic::do_not_recommend]
impl<T: CustomValue<Stored: ToPython>> ToPython for T {
    fn form() -> Form {
        T::Stored::form()
    }

    fn hand_over(self) -> Handover {
        if !matches!(<T as Value>::kind(), Kind::Category(_)) {
            return self.store().hand_over();
        }
        // An enum has the number that it would have in a batch.
        let class = Column::of([self]).and_then(|it| Category::stack(&it, &mut Stacker::default()));
        Handover::checked(class.map(|classes| classes[0].hand_over()))
    }
}

impl<T: Element, D: Dimension + 'static> ToPython for Array<T, D> {
    fn form() -> Form {
        Form::Array
    }

    fn hand_over(self) -> Handover {
        Handover::array(BatchArray::new(self), None)
    }
}

impl<T: ToPython> ToPython for Option<T> {
    fn form() -> Form {
        Form::Optional(T::form().into())
    }

    fn hand_over(self) -> Handover {
        self.map_or_else(|| ().hand_over(), T::hand_over)
    }
}

impl<T: ToPython> ToPython for Vec<T> {
    fn form() -> Form {
        Form::List(T::form().into(), |batch| batch.take_list::<T>().map(Self::hand_over))
    }

    fn hand_over(self) -> Handover {
        Handover::new(|tensor| {
            let items = self.into_iter().map(|item| item.hand_over().finish(tensor));
            Ok(PyList::new(tensor.py(), items.collect::<PyResult<Vec<_>>>()?)?.into_any())
        })
    }
}

macro_rules! records {
    ($($name:ident<$($t:ident),*> => $form:expr;)*) => {$(
        impl<$($t: NamedBatch + ToPython),*> ToPython for $name<$($t),*> {
            fn form() -> Form {
                $form
            }

            fn hand_over(self) -> Handover {
                Handover::of_batch(self)
            }
        }
    )*};
}
records! {
    Padded<A> => Form::record(
        "Padded",
        [("values", A::form()), ("lengths", Form::Array), ("starts", Form::Array)],
    );
    Mixed<A, T> => Form::record(
        "Mixed",
        [("inputs", A::form()), ("targets", T::form()), ("partners", Form::Array), ("weights", Form::Array)],
    );
    Annotations<V> => Form::record(
        "Annotations",
        [("coordinates", Form::Array), ("visible", Form::Array), ("values", V::form()), ("counts", Form::Array)],
    );
    With<A, B> => match (A::form(), B::form()) {
        (Form::Record(name, own), Form::Record(_, more)) => {
            Form::Record(name, own.into_iter().chain(more).collect())
        }
        (own, more) => Form::Tuple(vec![own, more]),
    };
}

macro_rules! tuple {
    ($($t:ident $i:tt),*) => {
        impl<$($t: ToPython),*> ToPython for ($($t,)*) {
            fn form() -> Form {
                Form::Tuple(vec![$($t::form()),*])
            }

            fn hand_over(self) -> Handover {
                Handover::new(|tensor| {
                    let items = [$(self.$i.hand_over().finish(tensor)?),*];
                    Ok(PyTuple::new(tensor.py(), items)?.into_any())
                })
            }
        }
    };
}
for_tuples!(tuple);
