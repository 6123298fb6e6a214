//! Batches as [candle](https://github.com/huggingface/candle) tensors. Needs the feature `candle`.

use super::{AnyBatch, IntoTensors};
use crate::error::{Error, Result, error};
use crate::loader::Batches;
use candle_core::{Device, Tensor};
use ndarray::{Array, Dimension};

macro_rules! tensors {
    ($($($element:ty),* => $convert:expr;)*) => {$($(
        impl<D: Dimension + 'static> IntoTensors<Device> for Array<$element, D> {
            type Tensors = Tensor;

            fn take(batch: &mut AnyBatch, device: &Device) -> Result<Tensor> {
                batch.take_array(|array| {
                    let shape = array.shape().to_vec();
                    let elements = $convert(array.into_vec::<$element>()?)?;
                    Tensor::from_vec(elements, shape, device).map_err(Error::other)
                })
            }
        }
    )*)*};
}
tensors! {
    u8, u32, i16, i32, i64, half::f16, f32, f64 => Result::<_>::Ok;
    bool => widened::<_, u8>;
    i8 => widened::<_, i16>;
    u16 => widened::<_, u32>;
    u64 => signed;
}

fn widened<T, Wide: From<T>>(values: Vec<T>) -> Result<Vec<Wide>> {
    Ok(values.into_iter().map(Wide::from).collect())
}

fn signed(values: Vec<u64>) -> Result<Vec<i64>> {
    let too_large = |value| error!(Overflow, "{value} does not fit candle's widest integer, i64");
    values.into_iter().map(|value| value.try_into().map_err(|_| too_large(value))).collect()
}

impl<B: IntoTensors<Device, Tensors: Send + 'static>> Batches<B> {
    /// A loader whose workers also move each batch to `device`.
    ///
    /// ```
    /// use patchframe::candle_core::Device;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Point { x: f32, class: u32 }
    ///
    /// let points = Dataset::from_rows([Point { x: 0.5, class: 3 }])?;
    /// for batch in points.batches(8, |c| c).into_candle(&Device::Cpu).epoch(0) {
    ///     assert_eq!(batch?.class.to_vec1::<u32>()?, [3]);
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// A struct that derives `NamedBatch` keeps its fields:
    ///
    /// ```
    /// use patchframe::candle_core::Device;
    /// use patchframe::loader::{NamedBatch, Padded};
    /// use patchframe::ndarray::{Array1, Array2, array};
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Clip {
    ///     samples: Lazy<f32, Time>,
    ///     class: u32,
    /// }
    ///
    /// #[derive(NamedBatch)]
    /// struct Speech {
    ///     sounds: Padded<Array2<f32>>,
    ///     classes: Array1<u32>,
    /// }
    ///
    /// fn main() -> Result {
    ///     let clips = [array![0.5, 0.25], array![1.0]].map(|it| Clip { samples: Lazy::from_array(it), class: 3 });
    ///     let loader = Dataset::from_rows(clips)?
    ///         .batches(32, |c| (c.samples.padded(Time), c.class))
    ///         .map(|(sounds, classes)| Ok(Speech { sounds, classes }));
    ///     for batch in loader.into_candle(&Device::Cpu).epoch(0) {
    ///         let batch = batch?;
    ///         assert_eq!((batch.sounds.values.dims(), batch.classes.dims()), (&[2, 2][..], &[2][..]));
    ///     }
    ///     Ok(())
    /// }
    /// ```
    pub fn into_candle(self, device: &Device) -> Batches<B::Tensors> {
        let device = device.clone();
        self.map(move |batch| batch.into_tensors(&device))
    }
}
