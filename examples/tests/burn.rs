//! Batches as Burn tensors.

use burn::tensor::{DType, Device};
use patchframe::loader::IntoTensors;
use patchframe::ndarray::{array, s};
use patchframe::prelude::*;

#[test]
fn tensors_keep_the_values_and_order_of_their_arrays() -> Result {
    let large = array![i64::MAX, 7, 3].slice_move(s![1..2]);
    let batch = (array![[1.0_f32, 2.0], [3.0, 4.0]].reversed_axes(), large, array![true, false]);
    let (floats, large, flags) = batch.into_tensors(&Device::flex())?;
    assert_eq!(floats.into_data().iter::<f32>().collect::<Vec<_>>(), [1.0, 3.0, 2.0, 4.0]);
    assert_eq!((large.dtype(), flags.dims()), (DType::I32, [2]));
    assert_eq!(large.into_data().iter::<i64>().collect::<Vec<_>>(), [7]);
    assert!(array![i64::MAX].into_tensors(&Device::flex()).is_err());
    Ok(())
}

#[test]
fn each_pass_of_burn_is_the_next_epoch_and_slices_share_it_out() -> Result {
    #[derive(Schema)]
    struct Row {
        id: i64,
    }
    let rows = Dataset::from_rows((0..10).map(|id| Row { id }))?;
    let loader = || rows.batches(4, |c| c.id).shuffle(7);
    let epoch = |number| -> Vec<i64> { loader().epoch(number).flat_map(Result::unwrap).collect() };
    let pass = |burn: &dyn burn::data::dataloader::DataLoader<burn::tensor::Tensor<1, burn::tensor::Int>>| {
        let batches = burn.iter().map(|batch| batch.unwrap().into_data().iter().collect::<Vec<i64>>());
        batches.collect::<Vec<_>>().concat()
    };
    let burn = loader().into_burn(&Device::flex(), 3)?;
    assert_eq!((pass(&*burn), pass(&*burn)), (epoch(3), epoch(4)));
    assert_eq!(
        [pass(&*burn.slice(0, 1)), pass(&*burn.slice(1, burn.num_items()))].concat(),
        epoch(5)
    );
    Ok(())
}
