//! The neutral batch: named arrays and lists, in the order of the typed batch's fields.

use super::BatchArray;
use crate::array::Element;
use crate::error::{Result, bail};
use crate::loader::{Annotations, Mixed, Padded};
use crate::schema::With;
use crate::util::sealed::for_tuples;
use ndarray::{Array, Array1, Dimension};
use std::any::Any;
use std::collections::VecDeque;

/// Any batch, as named arrays and lists. Making one copies no array.
///
/// The bridges to Burn, candle and Python are each given one, and yours to another framework can
/// be. A name is the path to its field, such as `1.values`. A batch that is one array has the name
/// `""`.
///
/// ```
/// use patchframe::loader::AnyBatch;
/// use patchframe::ndarray::array;
///
/// let batch = AnyBatch::from((array![[1_u8, 2]], vec!["wren"]));
/// let (name, array) = batch.arrays().next().unwrap();
/// assert_eq!((name, array.shape(), array.bytes()), ("0", &[1, 2][..], &[1, 2][..]));
/// assert_eq!(batch.list("1"), Some(&["wren"][..]));
/// ```
#[derive(Debug)]
pub struct AnyBatch {
    parts: VecDeque<(String, BatchPart)>,
    /// The axis of each [`Padded`].
    pub(super) padded_axes: VecDeque<usize>,
}

#[derive(Debug)]
enum BatchPart {
    Array(BatchArray),
    /// A `Vec` of any type.
    List(Box<dyn Any + Send>),
}

/// A batch that can become an [`AnyBatch`]: an array, a list, a [`Padded`], a [`Mixed`],
/// [`Annotations`], a schema's [`Batch`](crate::Batch), a struct that
/// [derives this](macro@crate::loader::NamedBatch), or a tuple of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a batch of arrays and lists",
    note = "on a struct of your own, write `#[derive(patchframe::loader::NamedBatch)]`"
)]
pub trait NamedBatch: Sized + Send + 'static {
    #[doc(hidden)]
    fn put(self, name: &str, batch: &mut AnyBatch);
}

impl<B: NamedBatch> From<B> for AnyBatch {
    fn from(typed: B) -> Self {
        let mut batch = Self { parts: VecDeque::new(), padded_axes: VecDeque::new() };
        typed.put("", &mut batch);
        batch
    }
}

impl AnyBatch {
    /// Each array after its name.
    pub fn arrays(&self) -> impl Iterator<Item = (&str, &BatchArray)> {
        self.parts.iter().filter_map(|(name, part)| match part {
            BatchPart::Array(array) => Some((&**name, array)),
            BatchPart::List(_) => None,
        })
    }

    /// The list of this name, if it holds `T`s.
    pub fn list<T: 'static>(&self, name: &str) -> Option<&[T]> {
        self.parts.iter().find_map(|(own, part)| match part {
            BatchPart::List(list) if own == name => {
                list.downcast_ref::<Vec<T>>().map(Vec::as_slice)
            }
            _ => None,
        })
    }

    /// Adds the field `field` of what is called `parent`.
    #[doc(hidden)]
    pub fn put_field(&mut self, parent: &str, field: &str, value: impl NamedBatch) {
        match parent {
            "" => value.put(field, self),
            _ => value.put(&format!("{parent}.{field}"), self),
        }
    }

    /// Hands the first part that is left to `convert`, and names it in any error.
    pub(crate) fn take_array<T>(
        &mut self,
        convert: impl FnOnce(BatchArray) -> Result<T>,
    ) -> Result<T> {
        let Some((name, BatchPart::Array(array))) = self.parts.pop_front() else {
            bail!(SchemaMismatch, "the batch's next part is not an array");
        };
        convert(array).map_err(|error| if name.is_empty() { error } else { error.in_field(&name) })
    }

    pub(crate) fn take_list<T: 'static>(&mut self) -> Result<Vec<T>> {
        if let Some((_, BatchPart::List(list))) = self.parts.pop_front()
            && let Ok(list) = list.downcast()
        {
            return Ok(*list);
        }
        bail!(SchemaMismatch, "the batch's next part is not a list of that type")
    }
}

/// Frameworks index with `i64`.
fn positions(positions: Array1<usize>) -> Array1<i64> {
    positions.mapv(|position| position as i64)
}

impl<T: Element, D: Dimension + 'static> NamedBatch for Array<T, D> {
    fn put(self, name: &str, batch: &mut AnyBatch) {
        batch.parts.push_back((name.into(), BatchPart::Array(BatchArray::new(self))));
    }
}

impl<T: Send + 'static> NamedBatch for Vec<T> {
    fn put(self, name: &str, batch: &mut AnyBatch) {
        batch.parts.push_back((name.into(), BatchPart::List(Box::new(self))));
    }
}

impl<A: NamedBatch> NamedBatch for Padded<A> {
    fn put(self, name: &str, batch: &mut AnyBatch) {
        batch.put_field(name, "values", self.values);
        batch.put_field(name, "lengths", positions(self.lengths));
        batch.put_field(name, "starts", positions(self.starts));
        batch.padded_axes.push_back(self.axis);
    }
}

impl<A: NamedBatch, T: NamedBatch> NamedBatch for Mixed<A, T> {
    fn put(self, name: &str, batch: &mut AnyBatch) {
        batch.put_field(name, "inputs", self.inputs);
        batch.put_field(name, "targets", self.targets);
        batch.put_field(name, "partners", positions(self.partners));
        batch.put_field(name, "weights", self.weights);
    }
}

impl<V: NamedBatch> NamedBatch for Annotations<V> {
    fn put(self, name: &str, batch: &mut AnyBatch) {
        batch.put_field(name, "coordinates", self.coordinates);
        batch.put_field(name, "visible", self.visible);
        batch.put_field(name, "values", self.values);
        batch.put_field(name, "counts", positions(self.counts));
    }
}

impl<A: NamedBatch, B: NamedBatch> NamedBatch for With<A, B> {
    fn put(self, name: &str, batch: &mut AnyBatch) {
        self.0.put(name, batch);
        self.1.put(name, batch);
    }
}

impl NamedBatch for () {
    fn put(self, _: &str, _: &mut AnyBatch) {}
}

macro_rules! tuple {
    ($($t:ident $i:tt),*) => {
        impl<$($t: NamedBatch),*> NamedBatch for ($($t,)*) {
            fn put(self, name: &str, batch: &mut AnyBatch) {
                $(batch.put_field(name, stringify!($i), self.$i);)*
            }
        }
    };
}
for_tuples!(tuple);
