//! Gives a neutral batch its typed shape again, with a framework's tensor for each array.

use super::{AnyBatch, NamedBatch};
use crate::error::Result;
use crate::loader::{Annotations, Mixed, Padded};
use crate::schema::With;
use crate::util::sealed::for_tuples;
use ndarray::{Array1, Array2, Array3};

/// A batch that can become tensors on a `Device` of Burn or candle.
///
/// Tuples and structs keep their shape, and lists stay lists. Floats keep their type. In Burn,
/// integers take the device's own. candle lacks four types, so there `bool` becomes `u8`, `i8`
/// becomes `i16`, `u16` becomes `u32` and `u64` becomes `i64`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot become tensors on a `{Device}`",
    note = "the device is Burn's or candle's, and neither takes complex numbers"
)]
pub trait IntoTensors<Device>: NamedBatch {
    /// The same shape of batch, with a tensor for each array.
    type Tensors;

    /// Takes this type's parts from the front of `batch`.
    #[doc(hidden)]
    fn take(batch: &mut AnyBatch, device: &Device) -> Result<Self::Tensors>;

    /// Moves the batch to `device`. On the CPU, floats are not copied.
    ///
    /// # Errors
    /// If the device lacks a type of float, or its integers cannot hold a value.
    fn into_tensors(self, device: &Device) -> Result<Self::Tensors> {
        Self::take(&mut self.into(), device)
    }
}

/// What the batch `B` becomes on a `Device`. For a struct, it has the same fields.
pub type Tensors<B, Device> = <B as IntoTensors<Device>>::Tensors;

fn positions(batch: &mut AnyBatch) -> Result<Array1<usize>> {
    Ok(batch.take_array(|it| it.into_vec::<i64>())?.into_iter().map(|it| it as usize).collect())
}

impl<D, T: Send + 'static> IntoTensors<D> for Vec<T> {
    type Tensors = Self;

    fn take(batch: &mut AnyBatch, _: &D) -> Result<Self> {
        batch.take_list()
    }
}

impl<D, A: IntoTensors<D>> IntoTensors<D> for Padded<A> {
    type Tensors = Padded<A::Tensors>;

    fn take(batch: &mut AnyBatch, device: &D) -> Result<Self::Tensors> {
        Ok(Padded {
            values: A::take(batch, device)?,
            lengths: positions(batch)?,
            starts: positions(batch)?,
            axis: batch.padded_axes.pop_front().unwrap_or_default(),
        })
    }
}

impl<D, A: IntoTensors<D>, T: IntoTensors<D>> IntoTensors<D> for Mixed<A, T> {
    type Tensors = Mixed<A::Tensors, T::Tensors>;

    fn take(batch: &mut AnyBatch, device: &D) -> Result<Self::Tensors> {
        Ok(Mixed {
            inputs: A::take(batch, device)?,
            targets: T::take(batch, device)?,
            partners: positions(batch)?,
            weights: batch.take_array(|it| it.into_vec())?.into(),
        })
    }
}

impl<D, V: IntoTensors<D>> IntoTensors<D> for Annotations<V>
where
    Array3<f32>: IntoTensors<D>,
    Array2<bool>: IntoTensors<D>,
{
    type Tensors = Annotations<V::Tensors, Tensors<Array3<f32>, D>, Tensors<Array2<bool>, D>>;

    fn take(batch: &mut AnyBatch, device: &D) -> Result<Self::Tensors> {
        Ok(Annotations {
            coordinates: Array3::<f32>::take(batch, device)?,
            visible: Array2::<bool>::take(batch, device)?,
            values: V::take(batch, device)?,
            counts: positions(batch)?,
        })
    }
}

impl<D, A: IntoTensors<D>, B: IntoTensors<D>> IntoTensors<D> for With<A, B> {
    type Tensors = With<A::Tensors, B::Tensors>;

    fn take(batch: &mut AnyBatch, device: &D) -> Result<Self::Tensors> {
        Ok(With(A::take(batch, device)?, B::take(batch, device)?))
    }
}

impl<D> IntoTensors<D> for () {
    type Tensors = ();

    fn take(_: &mut AnyBatch, _: &D) -> Result {
        Ok(())
    }
}

macro_rules! tuple {
    ($($t:ident $i:tt),*) => {
        impl<Device, $($t: IntoTensors<Device>),*> IntoTensors<Device> for ($($t,)*) {
            type Tensors = ($($t::Tensors,)*);

            fn take(batch: &mut AnyBatch, device: &Device) -> Result<Self::Tensors> {
                Ok(($($t::take(batch, device)?,)*))
            }
        }
    };
}
for_tuples!(tuple);
