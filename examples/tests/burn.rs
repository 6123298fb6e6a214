//! Batches as Burn tensors.

use burn::data::dataloader::DataLoader;
use burn::data::dataloader::split::split_dataloader;
use burn::tensor::{DType, Device, Int, Tensor};
use patchframe::loader::{Batches, IntoTensors, MixUp, Tensors};
use patchframe::ndarray::{Array1, array, s};
use patchframe::prelude::*;
use std::sync::Arc;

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

#[derive(Schema)]
struct Scene {
    id: i64,
    image: Lazy<f32, (Y, X)>,
}

#[test]
fn boxes_and_mixed_rows_become_tensors() -> Result {
    let scene = |id| Scene { id, image: Lazy::from_array(array![[1.0, 2.0]]) };
    let (scenes, device) = (Dataset::from_rows([0, 1].map(scene))?, Device::flex());
    let rows = scenes.attach(&Dataset::from_rows([Row { id: 1 }])?, |a, b| a.id.eq(b.id))?;
    let loader = rows
        .batches(1, |c| c.attached.boxes(c.image, |b| ((b.id - 1..b.id, b.id..b.id + 1), b.id)));
    let batches =
        loader.epoch(0).map(|batch| batch?.into_tensors(&device)).collect::<Result<Vec<_>>>()?;
    assert_eq!((batches[0].coordinates.dims(), batches[1].values.dims()), ([1, 0, 4], [1, 1]));
    assert_eq!(
        batches[1].coordinates.to_data().iter::<f32>().collect::<Vec<_>>(),
        [1.0, 0.0, 2.0, 1.0]
    );

    let loader = scenes.batches(2, |c| (c.image, c.id)).soft_targets(3).mix_rows(MixUp::new(1.0));
    let mixed = loader.epoch(0).next().unwrap()?.into_tensors(&device)?;
    assert_eq!((mixed.inputs.dims(), mixed.targets.dims()), ([2, 1, 2], [2, 3]));
    Ok(())
}

#[test]
fn a_struct_keeps_its_fields_and_errors_name_them() -> Result {
    let scene = |id| Scene { id, image: Lazy::from_array(array![[1.0, 2.0]]) };
    let loader = Dataset::from_rows([7, i64::MAX].map(scene))?.batches(1, |c| c);
    let loader = loader.into_burn(&Device::flex(), 0)?;
    let mut pass = loader.iter();
    let first: Tensors<Batch<Scene>, Device> = pass.next().unwrap().unwrap();
    assert_eq!((first.image.dims(), first.id.dims()), ([1, 1, 2], [1]));
    assert!(pass.next().unwrap().err().unwrap().to_string().contains("field `id`"));
    Ok(())
}

#[derive(Schema)]
struct Row {
    id: i64,
}

type Loader = Arc<dyn DataLoader<Tensor<1, Int>>>;

fn counting(rows: usize, size: usize) -> Batches<Array1<i64>> {
    let rows = Dataset::from_rows((0..rows as i64).map(|id| Row { id })).unwrap();
    rows.batches(size, |c| c.id).shuffle(7).workers(1)
}

/// The batches of one pass, whose progress must count their rows.
fn pass(loader: &Loader) -> Vec<Vec<i64>> {
    let (mut pass, mut batches, mut rows) = (loader.iter(), Vec::new(), 0);
    while let Some(batch) = pass.next() {
        let batch: Vec<i64> = batch.unwrap().into_data().iter().collect();
        rows += batch.len();
        assert_eq!(
            (pass.progress().items_processed, pass.progress().items_total),
            (rows, loader.num_items())
        );
        batches.push(batch);
    }
    assert_eq!(rows, loader.num_items());
    batches
}

fn on_devices(loader: Batches<Array1<i64>>, devices: usize) -> Vec<Vec<Vec<i64>>> {
    let whole = loader.into_burn(&Device::flex(), 0).unwrap();
    split_dataloader(whole, &vec![Device::flex(); devices]).iter().map(pass).collect()
}

#[test]
fn each_pass_of_burn_is_the_next_epoch_and_slices_count_its_rows() -> Result {
    let epoch =
        |number| -> Vec<_> { counting(10, 4).epoch(number).flat_map(Result::unwrap).collect() };
    let burn = counting(10, 4).into_burn(&Device::flex(), 3)?;
    assert_eq!((pass(&burn).concat(), pass(&burn).concat()), (epoch(3), epoch(4)));
    assert_eq!(burn.num_items(), 10);
    assert_eq!(pass(&burn.slice(1, 8)), [&epoch(5)[1..5], &epoch(5)[5..8]]);
    assert_eq!(pass(&burn.slice(1, 8).slice(2, 99)).concat(), epoch(5)[3..8]);
    Ok(())
}

#[test]
fn devices_take_equal_steps() {
    let small = (2..6).flat_map(|devices| (devices..36).map(move |rows| (rows, devices)));
    let small = small.flat_map(|(rows, devices)| [1, 2, 5].map(|size| (rows, size, devices)));
    for (rows, size, devices) in small.chain([(101 * 8, 8, 4), (131, 32, 4)]) {
        let case = format!("{rows} rows in batches of {size} on {devices} devices");
        let found = on_devices(counting(rows, size), devices);
        assert!(found.iter().all(|own| own.len() == found[0].len()), "{case}");
        assert!(found.iter().flatten().all(|batch| (1..=size).contains(&batch.len())), "{case}");
        let mut all = found.concat().concat();
        all.sort_unstable();
        // Rows are repeated only where a device would else have an empty batch.
        if size == 1 || rows < devices * devices {
            all.dedup();
        }
        assert!(all.into_iter().eq(0..rows as i64), "{case}");

        let kept = rows / size * size;
        if kept >= devices {
            let full = on_devices(counting(rows, size).drop_last(), devices);
            assert!(full.iter().all(|own| own.len() == kept / devices / size), "{case}");
            assert!(full.iter().flatten().all(|batch| batch.len() == size), "{case}");
        }
    }
}

#[test]
fn devices_draw_from_one_bucket_at_each_step() {
    let found = on_devices(counting(203, 4).bucket_by(0..203), 3);
    for step in 0..17 {
        let ids = || found.iter().flat_map(|own| &own[step]);
        assert_eq!((ids().max().unwrap() - ids().min().unwrap() + 1) as usize, ids().count());
    }
}

#[test]
fn devices_share_the_steps_of_a_budget() -> Result {
    let loader = counting(200, 16).bucket_by((0..200).map(|id| 1 + id % 10)).budget(40.0);
    let whole = loader.into_burn(&Device::flex(), 0)?;
    let ids = |loader: &Loader| -> Vec<Vec<i64>> {
        loader.iter().map(|batch| batch.unwrap().into_data().iter().collect()).collect()
    };
    let halves = [whole.slice(0, 70), whole.slice(70, 200)];
    let devices: Vec<_> =
        split_dataloader(whole.clone(), &vec![Device::flex(); 3]).iter().map(ids).collect();
    assert!(devices.iter().all(|own| own.len() == devices[0].len()));
    let mut all = devices.concat().concat();
    all.sort();
    assert_eq!(all, (0..200).collect::<Vec<_>>());
    assert_eq!([ids(&halves[0]), ids(&halves[1])].concat(), ids(&whole));
    Ok(())
}
