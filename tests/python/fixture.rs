//! The pipelines that the tests in this folder call from Python.

use patchframe::formats::{Audio, GeoTiff, Npy, Raster};
use patchframe::geo::{Crs, Prediction, write_geotiff};
use patchframe::half::f16;
use patchframe::loader::{Batches, Detection, Inference, MixUp, NamedBatch, Padded, Stitch};
use patchframe::ndarray::{Array1, Array2, Array3, Ix3, Ix4, array, s};
use patchframe::num_complex::Complex;
use patchframe::prelude::*;
use patchframe::python::{self, Model, PythonBatch, ToPython};
use patchframe::{Date, Error, Timestamp};
use std::path::Path;
use std::time::Duration;

python::module!(fixture);

#[derive(Schema)]
struct Numbered {
    id: i64,
    image: Lazy<f32, (Y, X)>,
}

/// Each image is filled with its row's number.
fn numbered(rows: i64, side: usize) -> Result<Dataset<Numbered>> {
    let image = |id| Lazy::from_array(Array2::from_elem((side, side), id as f32));
    Dataset::from_rows((0..rows).map(|id| Numbered { id, image: image(id) }))
}

/// Shuffled "images" and their numbers, with a random number for each.
#[python::export]
fn counting(
    rows: i64,
    size: usize,
    rank: Option<usize>,
    ranks: Option<usize>,
) -> Result<Batches<impl PythonBatch>> {
    let loader = numbered(rows, 2)?.batches(size, |c| (c.image, c.id)).shuffle(7);
    let loader = loader.transform(|(image, id), rng| Ok((image, id, rng.uniform(0.0..1.0))));
    Ok(loader.shard(rank.unwrap_or(0), ranks.unwrap_or(1)))
}

/// Eight batches of 1 MiB, and the address at which Rust wrote each.
#[python::export]
fn large() -> Result<Batches<impl PythonBatch>> {
    let loader = numbered(32, 256)?.batches(4, |c| (c.image, c.id)).shuffle(7).workers(2);
    Ok(loader.map(|(images, ids)| Ok((vec![images.as_ptr().addr()], images, ids))))
}

#[derive(Value, Clone, Copy)]
enum Bird {
    Wren,
    Owl,
}

#[derive(Schema)]
struct Call {
    #[patchframe(index)]
    name: String,
    class: Bird,
    heard: Option<Bird>,
    day: Date,
    at: Timestamp,
    span: Slice<Seconds>,
    sound: Lazy<i16, Time>,
}

#[python::export]
fn calls() -> Result<Dataset<Call>> {
    let call = |name: &str, class, heard, sound| {
        let (day, at) = (Date::new(2024, 3, 1)?, "2024-03-01T06:00:00.000000001Z".parse()?);
        let (span, sound) = (Slice::new(Seconds(0.5)..Seconds(2.0))?, Lazy::from_array(sound));
        Ok::<_, Error>(Call { name: name.into(), class, heard, day, at, span, sound })
    };
    Dataset::from_rows([
        call("dawn", Bird::Wren, None, array![1, 2, 3])?,
        call("dusk", Bird::Owl, Some(Bird::Owl), array![4, 5])?,
    ])
}

#[python::export]
fn windows(calls: &Dataset<Call>, len: i64) -> Result<Batches<impl PythonBatch>> {
    Ok(calls.cut(|c| c.sound, Grid::new(Time(len)))?.batches(8, |c| c))
}

#[derive(Schema)]
struct Loud {
    sound: Lazy<f32, Time>,
    name: String,
}

#[python::export]
fn after_steps() -> Result<Batches<Batch<Loud>>> {
    Ok(calls()?.batches(1, |c| Cols::<Loud> { sound: c.sound.convert::<f32>(), name: c.name }))
}

#[derive(NamedBatch)]
struct Speech {
    sounds: Padded<Array2<i16>>,
    each: Vec<Array1<i16>>,
}

#[python::export]
fn ragged() -> Result<Batches<Speech>> {
    let loader = calls()?.batches(2, |c| (c.sound.padded(Time), c.sound.listed()));
    Ok(loader.map(|(sounds, each)| Ok(Speech { sounds, each })))
}

#[python::export]
fn boxed_and_mixed() -> Result<(Batches<impl PythonBatch>, Batches<impl PythonBatch>)> {
    let scenes = numbered(2, 2)?;
    let labels = Dataset::from_rows([Label { id: 1, weight: 0.5, note: None }])?;
    let boxes = scenes.attach(&labels, |scene, label| scene.id.eq(label.id))?.batches(2, |c| {
        c.attached.boxes(c.image, |b| ((b.id - 1..b.id, b.id..b.id + 1), b.weight))
    });
    Ok((boxes, scenes.batches(2, |c| (c.image, c.id)).soft_targets(3).mix_rows(MixUp::new(1.0))))
}

#[python::export]
fn of_each_type() -> impl ToPython {
    let signed = (array![i8::MIN], array![i16::MIN], array![i32::MIN], array![i64::MIN]);
    let unsigned = (array![u8::MAX], array![u16::MAX], array![u32::MAX], array![u64::MAX]);
    let floats = (array![f16::ONE], array![0.5_f32], array![0.1_f64]);
    let complex = (array![Complex::new(1_f32, 2.0)], array![Complex::new(1_f64, 2.0)]);
    let turned = array![[1_u8, 2], [3, 4]].reversed_axes();
    let odd = (turned, array![7, 8, 9].slice_move(s![1..2]), Array2::<f32>::zeros((0, 3)));
    (signed, unsigned, floats, complex, array![true, false], odd)
}

/// Rows 0 to 3, one at a time. Row 1 has the fault.
#[python::export]
fn faulty(fault: String) -> Result<Batches<Array1<i64>>> {
    let loader = numbered(4, 1)?.batches(1, |c| c.id);
    let loader = if fault == "skipped" { loader.skip_bad_rows() } else { loader };
    Ok(loader.transform(move |id, _| match (id, &*fault) {
        (1, "panic") => panic!("row one is cursed"),
        (1, "slow") => Ok((std::thread::sleep(Duration::from_secs(600)), id).1),
        (1, _) => Err(Error::other("row one is bad")),
        _ => Ok(id),
    }))
}

#[python::export]
fn sleep(seconds: f64) {
    std::thread::sleep(Duration::from_secs_f64(seconds));
}

#[python::export]
fn files(folder: &Path) -> Result<Batches<Array2<i16>>> {
    Ok(Npy::<i16, Time>::discover(folder)?.batches(1, |c| c.data))
}

#[derive(Schema)]
struct Label {
    #[patchframe(index)]
    id: i64,
    weight: f64,
    note: Option<String>,
}

#[python::export]
fn heavy(labels: Dataset<Label>, from: f64) -> Result<Dataset<Label>> {
    labels.filter(|c| c.weight.ge(from))
}

#[derive(Schema)]
struct Recording {
    #[patchframe(index)]
    name: String,
    data: Audio,
}

/// Over five seconds, of which the third and the fourth are loud.
#[python::export]
fn detect(model: Model, classes: &[String]) -> Result<Dataset<Detection>> {
    let samples = Array2::from_shape_fn((1, 20), |(_, at)| f32::from((8..16).contains(&at)));
    let data = Audio::from_array_with_rate(samples, 4, Seconds)?;
    let files = Dataset::from_rows([Recording { name: "dawn".into(), data }])?;
    let inference = Inference::new(Grid::new(Seconds(1.0))).batch_size(2);
    inference.run(&files, |c| c.data, |batch| model.predict(batch))?.events(
        classes,
        0.5,
        Seconds(0.2),
    )
}

/// Of a scene of 5 by 7 whose pixels count up.
#[python::export]
fn stitch(model: Model<Ix3>) -> Result<Array2<f32>> {
    let image = Lazy::from_array(Array2::from_shape_fn((5, 7), |(y, x)| (7 * y + x) as f32));
    let scenes = Dataset::from_rows([Numbered { id: 0, image }])?;
    let patches = scenes.cut(|c| c.image, Grid::new((Y(3), X(3))).edge(Edge::Shift))?;
    let mut predictions = Vec::new();
    for batch in patches.batches(4, |c| (c.window, c.image)).epoch(0) {
        let (windows, images) = batch?;
        let outputs = model.predict(images)?;
        predictions.extend(windows.into_iter().zip(outputs.outer_iter().map(|it| it.to_owned())));
    }
    Stitch::<(Y, X)>::new((5, 7)).to_array(predictions.into_iter().map(Ok))
}

/// The pixels and the place of the GeoTIFF that is predicted for such a scene.
#[python::export]
fn segment(model: Model<Ix4>, folder: &Path) -> Result<(Array3<f32>, Vec<f64>)> {
    let pixels = Array3::from_shape_fn((1, 5, 7), |(_, y, x)| (7 * y + x) as f32);
    let scene = Raster::from_array(pixels).with_geotransform([5e5, 2.0, 0.0, 4e6, 0.0, -2.0])?;
    write_geotiff(folder.join("scene.tif"), &scene.with_crs(&Crs::epsg(32632))?)?;
    let (scenes, results) = (GeoTiff::<f32>::discover(folder)?, folder.join("results"));
    let prediction = Prediction::new((Y(4), X(4))).overlap(2);
    prediction.write_geotiffs(&scenes, |c| c.data, |batch| model.predict(batch), &results)?;
    let result = GeoTiff::<f32>::open(results.join("scene.tif"))?;
    Ok((result.load()?, result.info()?.geotransform().into_iter().flatten().collect()))
}

#[python::export]
fn keeps_its_model(model: Model) -> Result<Batches<impl PythonBatch>> {
    Ok(numbered(1, 1)?.batches(1, |c| c.image).map(move |images| model.predict(images)))
}
