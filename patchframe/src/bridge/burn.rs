//! Batches as [Burn](https://burn.dev) tensors, and a loader in Burn's own training loop. Needs
//! the feature `burn`.

use super::devices::Share;
use super::{AnyBatch, IntoTensors};
use crate::error::{Result, bail, ensure};
use crate::loader::order::Steps;
use crate::loader::{Batches, Epoch};
use ::burn::data::dataloader::{DataLoader, DataLoaderIterator, Progress};
use ::burn::data::dataset::DatasetError;
use ::burn::tensor::{Bool, DType, Device, Float, Int, Tensor, TensorData};
use ndarray::{Array, Dim, Dimension};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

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
    ($kind:ident: $($element:ty),* => |$values:ident, $shape:ident, $device:ident| $body:block) => {$(
        impl<const N: usize> IntoTensors<Device> for Array<$element, Dim<[usize; N]>>
        where
            Dim<[usize; N]>: Dimension,
        {
            type Tensors = Tensor<N, $kind>;

            fn take(batch: &mut AnyBatch, $device: &Device) -> Result<Self::Tensors> {
                batch.take_array(|array| {
                    let ($shape, $values) = (array.shape().to_vec(), array.into_vec::<$element>()?);
                    $body
                })
            }
        }
    )*};
}
tensors!(Float: half::f16, f32, f64 => |values, shape, device| {
    let data = TensorData::new(values, shape);
    let dtype = data.dtype();
    let supported = device.supports_dtype(dtype);
    ensure!(supported, Unsupported, "the device cannot hold {dtype:?}; `convert` the field first");
    Ok(Tensor::from_data(data, (device, dtype)))
});
// Burn's own metrics compare targets with indexes of the device's type, and panic on any other.
tensors!(Int: i8, i16, i32, i64, u8, u16, u32, u64 => |values, shape, device| {
    check_integers(values.iter().map(|&value| value.into()), device)?;
    Ok(Tensor::from_data(TensorData::new(values, shape), device))
});
tensors!(Bool: bool => |values, shape, device| {
    Ok(Tensor::from_data(TensorData::new(values, shape), device))
});

impl<B: IntoTensors<Device>> Batches<B> {
    /// This loader as the one that Burn's `SupervisedTraining` takes. Each pass is the next epoch,
    /// from `first_epoch` on.
    ///
    /// Burn counts and slices it in rows. The devices that Burn splits it among take equal steps.
    ///
    /// Under `bucket_by`, they take each step from one bucket. Rows are repeated only where a
    /// device would otherwise have an empty batch, as with batches of one row.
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

impl<B: IntoTensors<Device>> Feeder<B> {
    fn with(&self, device: &Device, share: Arc<Share>) -> Arc<dyn DataLoader<B::Tensors>> {
        let next_epoch = self.next_epoch.load(Ordering::Relaxed).into();
        Arc::new(Self { loader: self.loader.clone(), device: device.clone(), share, next_epoch })
    }
}

impl<B: IntoTensors<Device>> DataLoader<B::Tensors> for Feeder<B> {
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

impl<B: IntoTensors<Device>> Iterator for Pass<'_, B> {
    type Item = Result<B::Tensors, DatasetError>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = self.epoch.next()?;
        Some(batch.and_then(|batch| batch.into_tensors(self.device)).map_err(DatasetError::new))
    }
}

impl<B: IntoTensors<Device>> DataLoaderIterator<B::Tensors> for Pass<'_, B> {
    fn progress(&self) -> Progress {
        let done = self.steps.rows_before(self.steps.count.saturating_sub(self.epoch.len()));
        Progress::new(done, self.steps.rows_used(), Some("items".into()))
    }
}
