//! Batches as [Burn](https://burn.dev) tensors, and a loader in Burn's own training loop. Needs
//! the feature `burn`.

use super::devices::Share;
use crate::error::{Result, bail, ensure};
use crate::loader::order::Steps;
use crate::loader::{Annotations, Batches, Epoch, Mixed, Padded};
use crate::util::sealed::{Seal, for_tuples};
use ::burn::data::dataloader::{DataLoader, DataLoaderIterator, Progress};
use ::burn::data::dataset::DatasetError;
use ::burn::tensor::{Bool, DType, Device, Float, Int, Tensor, TensorData};
use ndarray::{Array, Dim, Dimension};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// A batch that can become Burn tensors: an array, a [`Padded`], a list or a tuple of them. Sealed.
///
/// Floats keep their type, integers take the device's own, and a list stays a list.
/// The examples `digits` and `segment` show it at work.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot become Burn tensors",
    note = "choose the batch's fields as a tuple: `|c| (c.image, c.class)`"
)]
pub trait IntoTensors {
    /// The same shape of tuple, with a tensor for each array.
    type Tensors;
    #[doc(hidden)]
    const SEAL: Seal;

    /// Moves the batch to `device`. On the CPU, floats are not copied.
    ///
    /// # Errors
    /// If the device lacks a type of float, or its integers cannot hold a value.
    fn into_tensors(self, device: &Device) -> Result<Self::Tensors>;
}

fn tensor_data<T: ::burn::tensor::Element, D: Dimension>(array: Array<T, D>) -> TensorData {
    let (shape, len) = (array.shape().to_vec(), array.len());
    let elements = if array.is_standard_layout() {
        let (mut elements, first) = array.into_raw_vec_and_offset();
        elements.drain(..first.unwrap_or(0));
        elements.truncate(len);
        elements
    } else {
        array.iter().copied().collect()
    };
    TensorData::new(elements, shape)
}

/// Refuses a value that the device's type of integer would change.
fn check_integers(mut values: impl Iterator<Item = i128>, device: &Device) -> Result {
    let dtype = DType::from(device.settings().int_dtype);
    let count = 1_i128 << (8 * dtype.size());
    let held = if dtype.is_uint() { 0..count } else { -count / 2..count / 2 };
    match values.find(|value| !held.contains(value)) {
        Some(value) => bail!(Overflow, "{value} does not fit the device's integers, {dtype:?}"),
        None => Ok(()),
    }
}

macro_rules! tensors {
    ($kind:ident: $($element:ty),* => |$array:ident, $device:ident| $body:block) => {$(
        impl<const N: usize> IntoTensors for Array<$element, Dim<[usize; N]>>
        where
            Dim<[usize; N]>: Dimension,
        {
            type Tensors = Tensor<N, $kind>;
            const SEAL: Seal = Seal(());

            fn into_tensors(self, $device: &Device) -> Result<Self::Tensors> {
                let $array = self;
                $body
            }
        }
    )*};
}
tensors!(Float: half::f16, f32, f64 => |array, device| {
    let data = tensor_data(array);
    let dtype = data.dtype();
    let supported = device.supports_dtype(dtype);
    ensure!(supported, Unsupported, "the device cannot hold {dtype:?}; `convert` the field first");
    Ok(Tensor::from_data(data, (device, dtype)))
});
// Burn's own metrics compare targets with indexes of the device's type, and panic on any other.
tensors!(Int: i8, i16, i32, i64, u8, u16, u32, u64 => |array, device| {
    check_integers(array.iter().map(|&value| value.into()), device)?;
    Ok(Tensor::from_data(tensor_data(array), device))
});
tensors!(Bool: bool => |array, device| { Ok(Tensor::from_data(tensor_data(array), device)) });

impl<T> IntoTensors for Vec<T> {
    type Tensors = Self;
    const SEAL: Seal = Seal(());

    fn into_tensors(self, _: &Device) -> Result<Self> {
        Ok(self)
    }
}

impl<A: IntoTensors> IntoTensors for Padded<A> {
    type Tensors = Padded<A::Tensors>;
    const SEAL: Seal = Seal(());

    fn into_tensors(self, device: &Device) -> Result<Self::Tensors> {
        let Self { values, lengths, starts, axis } = self;
        Ok(Padded { values: values.into_tensors(device)?, lengths, starts, axis })
    }
}

impl<A: IntoTensors, T: IntoTensors> IntoTensors for Mixed<A, T> {
    type Tensors = Mixed<A::Tensors, T::Tensors>;
    const SEAL: Seal = Seal(());

    fn into_tensors(self, device: &Device) -> Result<Self::Tensors> {
        let Self { inputs, targets, partners, weights } = self;
        let (inputs, targets) = (inputs.into_tensors(device)?, targets.into_tensors(device)?);
        Ok(Mixed { inputs, targets, partners, weights })
    }
}

impl<V: IntoTensors> IntoTensors for Annotations<V> {
    type Tensors = Annotations<V::Tensors, Tensor<3>, Tensor<2, Bool>>;
    const SEAL: Seal = Seal(());

    fn into_tensors(self, device: &Device) -> Result<Self::Tensors> {
        let Self { coordinates, visible, values, counts } = self;
        let (coordinates, visible, values) = (coordinates, visible, values).into_tensors(device)?;
        Ok(Annotations { coordinates, visible, values, counts })
    }
}

impl IntoTensors for () {
    type Tensors = ();
    const SEAL: Seal = Seal(());

    fn into_tensors(self, _: &Device) -> Result {
        Ok(())
    }
}

macro_rules! tuple {
    ($($t:ident $i:tt),*) => {
        impl<$($t: IntoTensors),*> IntoTensors for ($($t,)*) {
            type Tensors = ($($t::Tensors,)*);
            const SEAL: Seal = Seal(());

            fn into_tensors(self, device: &Device) -> Result<Self::Tensors> {
                Ok(($(self.$i.into_tensors(device)?,)*))
            }
        }
    };
}
for_tuples!(tuple);

impl<B: IntoTensors + Send + 'static> Batches<B> {
    /// This loader as the one that Burn's `SupervisedTraining` takes. Each pass is the next epoch,
    /// from `first_epoch` on.
    ///
    /// Burn counts and slices it in rows. The devices that Burn splits it among take equal steps.
    ///
    /// # Errors
    /// If a setting makes no sense.
    pub fn into_burn(
        self,
        device: &Device,
        first_epoch: u64,
    ) -> Result<Arc<dyn DataLoader<B::Tensors>>> {
        self.setup.check()?;
        let share = Share::whole(self.setup.order.clone());
        let (loader, device) = (Arc::new(self), device.clone());
        Ok(Arc::new(Feeder { loader, device, share, next_epoch: first_epoch.into() }))
    }
}

struct Feeder<B> {
    loader: Arc<Batches<B>>,
    device: Device,
    share: Arc<Share>,
    next_epoch: AtomicU64,
}

impl<B: IntoTensors + Send + 'static> Feeder<B> {
    fn with(&self, device: &Device, share: Arc<Share>) -> Arc<dyn DataLoader<B::Tensors>> {
        let next_epoch = self.next_epoch.load(Ordering::Relaxed).into();
        Arc::new(Self { loader: self.loader.clone(), device: device.clone(), share, next_epoch })
    }
}

impl<B: IntoTensors + Send + 'static> DataLoader<B::Tensors> for Feeder<B> {
    fn iter<'a>(&'a self) -> Box<dyn DataLoaderIterator<B::Tensors> + 'a> {
        let (number, order) = (self.next_epoch.fetch_add(1, Ordering::Relaxed), self.share.order());
        let (steps, epoch) = (order.steps(), Epoch::start(&self.loader.in_order(order), number, 0));
        Box::new(Pass { epoch, device: &self.device, steps })
    }

    fn num_items(&self) -> usize {
        self.share.order().steps().rows_used()
    }

    fn to_device(&self, device: &Device) -> Arc<dyn DataLoader<B::Tensors>> {
        self.with(device, Arc::clone(&self.share))
    }

    fn slice(&self, start: usize, end: usize) -> Arc<dyn DataLoader<B::Tensors>> {
        self.with(&self.device, self.share.slice(start, end))
    }
}

struct Pass<'a, B> {
    epoch: Epoch<B>,
    device: &'a Device,
    steps: Steps,
}

impl<B: IntoTensors + Send + 'static> Iterator for Pass<'_, B> {
    type Item = Result<B::Tensors, DatasetError>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = self.epoch.next()?;
        Some(batch.and_then(|batch| batch.into_tensors(self.device)).map_err(DatasetError::new))
    }
}

impl<B: IntoTensors + Send + 'static> DataLoaderIterator<B::Tensors> for Pass<'_, B> {
    fn progress(&self) -> Progress {
        let done = self.steps.rows_before(self.steps.count.saturating_sub(self.epoch.len()));
        Progress::new(done, self.steps.rows_used(), Some("items".into()))
    }
}
