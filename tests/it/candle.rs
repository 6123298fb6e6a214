//! Batches as candle tensors.

use patchframe::candle_core::{self, DType, Device, Tensor, Var};
use patchframe::loader::{AnyBatch, IntoTensors, MixUp, NamedBatch, Padded};
use patchframe::ndarray::{Array1, Array2, array, s};
use patchframe::prelude::*;

type Outcome = Result<(), Box<dyn std::error::Error>>;

#[test]
fn tensors_keep_their_values_in_the_types_that_candle_has() -> Outcome {
    let turned = array![[1.0_f32, 2.0], [3.0, 4.0]].reversed_axes();
    let part = array![u64::MAX, 7, 3].slice_move(s![1..2]);
    let batch = (turned, part, array![true, false], array![i8::MIN], array![u16::MAX], vec!["a"]);
    let (floats, part, flags, small, wide, text) = batch.into_tensors(&Device::Cpu)?;
    assert_eq!(floats.to_vec2::<f32>()?, [[1.0, 3.0], [2.0, 4.0]]);
    assert_eq!((part.to_vec1::<i64>()?, flags.to_vec1::<u8>()?), (vec![7], vec![1, 0]));
    assert_eq!((small.to_vec1::<i16>()?, wide.to_vec1::<u32>()?), (vec![-128], vec![65_535]));
    assert_eq!(text, ["a"]);

    let error = (array![1_u8], array![u64::MAX]).into_tensors(&Device::Cpu).unwrap_err();
    assert_eq!((error.kind(), error.field()), (patchframe::ErrorKind::Overflow, Some("1")));
    Ok(())
}

#[derive(Schema)]
struct Clip {
    id: i64,
    name: String,
    sound: Lazy<f32, Time>,
}

fn clips(lengths: [usize; 2]) -> Result<Dataset<Clip>> {
    let sound =
        |id: i64| Lazy::from_array(Array1::from_elem(lengths[id as usize], id as f32 + 1.0));
    Dataset::from_rows([0, 1].map(|id| Clip { id, name: id.to_string(), sound: sound(id) }))
}

#[derive(NamedBatch)]
struct Speech<Label: NamedBatch> {
    sounds: Padded<Array2<f32>>,
    r#type: Label,
}

#[test]
fn structs_keep_their_fields() -> Outcome {
    let loader = clips([1, 1])?.batches(2, |c| c).into_candle(&Device::Cpu);
    let batch = loader.epoch(0).next().unwrap()?;
    assert_eq!((batch.id.dtype(), batch.sound.dims()), (DType::I64, &[2, 1][..]));
    assert_eq!(batch.name, ["0", "1"]);

    let loader = clips([2, 1])?.batches(2, |c| (c.sound.padded(Time), c.name));
    let loader = loader.map(|(sounds, r#type)| Ok(Speech { sounds, r#type }));
    let neutral = AnyBatch::from(loader.epoch(0).next().unwrap()?);
    assert_eq!(neutral.list::<String>("type").unwrap(), ["0", "1"]);
    let batch = loader.into_candle(&Device::Cpu).epoch(0).next().unwrap()?;
    assert_eq!(batch.sounds.values.to_vec2::<f32>()?, [[1.0, 1.0], [2.0, 0.0]]);
    assert_eq!((batch.sounds.lengths, batch.r#type.len()), (array![2, 1], 2));
    Ok(())
}

#[derive(Schema)]
struct Scene {
    id: i64,
    image: Lazy<f32, (Y, X)>,
}

#[test]
fn boxes_and_mixed_rows_become_tensors() -> Outcome {
    let scene = |id| Scene { id, image: Lazy::from_array(array![[1.0, 2.0]]) };
    let scenes = Dataset::from_rows([0, 1].map(scene))?;
    let rows = scenes.attach(&clips([1, 1])?.filter(|c| c.id.eq(1))?, |a, b| a.id.eq(b.id))?;
    let loader = rows
        .batches(2, |c| c.attached.boxes(c.image, |b| ((b.id - 1..b.id, b.id..b.id + 1), b.id)));
    let boxes = loader.into_candle(&Device::Cpu).epoch(0).next().unwrap()?;
    assert_eq!(boxes.coordinates.to_vec3::<f32>()?[1], [[1.0, 0.0, 2.0, 1.0]]);
    assert_eq!(boxes.visible.to_vec2::<u8>()?, [[0], [1]]);
    assert_eq!(boxes.counts, array![0, 1]);

    let loader = scenes.batches(2, |c| (c.image, c.id)).soft_targets(3).mix_rows(MixUp::new(1.0));
    let plain = loader.epoch(0).next().unwrap()?;
    let mixed = loader.into_candle(&Device::Cpu).epoch(0).next().unwrap()?;
    assert_eq!(mixed.targets.flatten_all()?.to_vec1::<f32>()?, plain.targets.as_slice().unwrap());
    assert_eq!((mixed.partners, mixed.weights), (plain.partners, plain.weights));
    Ok(())
}

#[derive(Schema)]
struct Point {
    x: f32,
    y: f32,
}

#[test]
fn a_model_learns_from_the_batches() -> Outcome {
    let points = (0..20).map(|at| at as f32 / 20.0).map(|x| Point { x, y: 3.0 * x });
    let loader = Dataset::from_rows(points)?.batches(5, |c| c).shuffle(7).into_candle(&Device::Cpu);
    let slope = Var::new(0_f32, &Device::Cpu)?;
    let loss = |x: &Tensor, y: &Tensor| -> candle_core::Result<_> {
        x.broadcast_mul(&slope)?.sub(y)?.sqr()?.mean_all()
    };
    for batch in (0..10).flat_map(|epoch| loader.epoch(epoch)) {
        let batch = batch?;
        let gradients = loss(&batch.x, &batch.y)?.backward()?;
        slope.set(&slope.sub(&(gradients.get(&slope).unwrap() * 0.5)?)?)?;
    }
    assert!((slope.to_scalar::<f32>()? - 3.0).abs() < 0.01);
    Ok(())
}
