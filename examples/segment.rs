//! Trains a small network to find buildings, and writes a GeoTIFF of its chances for each unseen scene.
//!
//! `cargo run --release --features burn --example segment [-- FOLDER]`, where `FOLDER` holds
//! `images/` and `gt/`.

use burn::nn::PaddingConfig2d;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::optim::{AdamConfig, GradientsParams};
use burn::prelude::{Device, Module, Tensor};
use burn::tensor::activation::{log_sigmoid, relu, sigmoid};
use patchframe::formats::GeoTiff;
use patchframe::geo::Prediction;
use patchframe::loader::{Blend, IntoTensors, Statistics};
use patchframe::ndarray::{Array3, Array4, Axis};
use patchframe::prelude::*;
use patchframe::{Error, plot};
use patchframe_examples::scenes::{self, Patch, Scene};
use patchframe_examples::{Input, output};
use std::path::Path;

const EPOCHS: u64 = 12;
const WIDTH: usize = 16;
/// Buildings are the rarer class, so missing one costs more.
const BUILDING_WEIGHT: f32 = 2.0;

fn main() -> Result {
    let input = Input::argument_or(scenes::write_sample)?;
    // Windows of one scene overlap, so it is the scenes that are split.
    let [train, test] = scenes::discover(input.path())?.split_by(|c| c.name, [0.75, 0.25], 7)?;
    println!("training on {:?}, testing on {:?}", train.labels()?, test.labels()?);
    if train.is_empty() || test.is_empty() {
        return Err(Error::other("there are too few scenes to split"));
    }

    // Black is ground that the satellite did not see.
    let patches: Dataset<Patch> =
        train.cut(|c| c.image, Grid::new((Y(64), X(64))).edge(Edge::Shift))?.select()?;
    let seen = patches.filter(|c| c.image.nodata_share_with(0).lt(0.5))?;
    let levels = seen.statistics(|c| c.image, Band)?;
    let (network, folder) = (fit(&seen, &levels)?, output("predictions")?);
    predict(&network, &test, &levels, &folder)?;

    let (mut ours, mut everything) = (Overlap::default(), Overlap::default());
    for scene in test.rows()? {
        let scene = scene?;
        let chances = GeoTiff::<f32>::open(folder.join(format!("{}.tif", scene.name)))?.load()?;
        let (truth, guess) =
            (scene.mask.load()?.mapv(|pixel| pixel > 0), chances.mapv(|chance| chance > 0.5));
        truth.iter().zip(&guess).for_each(|(&truth, &guess)| ours.add(truth, guess));
        truth.iter().for_each(|&truth| everything.add(truth, true));

        let image = scene.image.load()?.insert_axis(Axis(0));
        let tinted =
            |mask: Array3<bool>| plot::patches_with_masks(&image, &mask.insert_axis(Axis(0)));
        let picture =
            tinted(truth)?.titled("Labelled")?.beside(&tinted(guess)?.titled("Predicted")?)?;
        picture.save(output(&format!("{}.png", scene.name))?)?;
    }
    println!(
        "IoU {:.3}; calling every pixel a building gives {:.3}",
        ours.ratio(),
        everything.ratio()
    );
    Ok(())
}

fn fit(patches: &Dataset<Patch>, levels: &Statistics) -> Result<Network> {
    let device = Device::flex().autodiff();
    device.seed(7);
    let (mut network, mut optimiser) = (Network::new(&device), AdamConfig::new().init());
    let image = |c: Cols<Patch>| c.image.normalize(Band, levels.means(), levels.deviations());
    let loader = patches.batches(8, |c| (image(c), c.mask.convert::<f32>())).shuffle(7);
    let loader = loader.random_crop((Y(48), X(48))).random_flip(X).random_turn(Y, X);
    for epoch in 0..EPOCHS {
        let (rate, mut total) = (5e-3 * (1.0 - epoch as f64 / EPOCHS as f64), 0.0);
        for batch in loader.epoch(epoch) {
            let (images, masks) = batch?.into_tensors(&device)?;
            let (scores, truth) = (network.forward(images), masks.clamp_max(1.0));
            let hits = truth.clone() * log_sigmoid(scores.clone()) * BUILDING_WEIGHT;
            let loss = -(hits + (-truth + 1.0) * log_sigmoid(-scores)).mean();
            total += loss.to_data().iter::<f64>().sum::<f64>();
            let gradients = GradientsParams::from_grads(loss.backward(), &network);
            network = optimiser.step(rate, network, gradients);
        }
        println!("epoch {epoch}: loss {:.3}", total / loader.batch_count()? as f64);
    }
    Ok(network.valid())
}

/// Writes the chance of a building at each pixel of each scene.
fn predict(
    network: &Network,
    scenes: &Dataset<Scene>,
    levels: &Statistics,
    folder: &Path,
) -> Result {
    let device = Device::flex();
    let model = |images: Array4<f32>| {
        let (windows, _, height, width) = images.dim();
        let chances = sigmoid(network.forward(images.into_tensors(&device)?)).into_data();
        Ok(Array4::from_shape_vec((windows, 1, height, width), chances.iter().collect())?)
    };
    let image = |c: Cols<Scene>| c.image.normalize(Band, levels.means(), levels.deviations());
    Prediction::new((Y(128), X(128)))
        .overlap(32)
        .blend(Blend::Taper)
        .write_geotiffs(scenes, image, model, folder)
}

#[derive(Module, Debug)]
struct Network {
    layers: Vec<Conv2d>,
    score: Conv2d,
}

impl Network {
    /// Each layer looks twice as far as the one before.
    fn new(device: &Device) -> Self {
        let layer = |(inputs, reach)| {
            let padding = PaddingConfig2d::Explicit(reach, reach, reach, reach);
            Conv2dConfig::new([inputs, WIDTH], [3, 3])
                .with_dilation([reach; 2])
                .with_padding(padding)
                .init(device)
        };
        let layers = [(3, 1), (WIDTH, 2), (WIDTH, 4), (WIDTH, 1)].map(layer).into();
        Self { layers, score: Conv2dConfig::new([WIDTH, 1], [1, 1]).init(device) }
    }

    fn forward(&self, images: Tensor<4>) -> Tensor<4> {
        self.score
            .forward(self.layers.iter().fold(images, |hidden, layer| relu(layer.forward(hidden))))
    }
}

#[derive(Default)]
struct Overlap {
    both: u64,
    either: u64,
}

impl Overlap {
    fn add(&mut self, truth: bool, guess: bool) {
        self.both += u64::from(truth && guess);
        self.either += u64::from(truth || guess);
    }

    fn ratio(&self) -> f64 {
        self.both as f64 / self.either as f64
    }
}
