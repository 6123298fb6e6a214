//! Trains a small network to recognise spoken digits, in Burn's own training loop.
//!
//! `cargo run --release --features burn --example digits [-- FOLDER]`, where `FOLDER` holds
//! `labels.csv` and `recordings/`. Takes 0 to 4 are the test set, and are read only at the end.

use burn::nn::conv::{Conv1d, Conv1dConfig};
use burn::nn::loss::CrossEntropyLossConfig;
use burn::nn::{Linear, LinearConfig, PaddingConfig1d};
use burn::optim::AdamConfig;
use burn::optim::lr_scheduler::cosine::CosineAnnealingLrSchedulerConfig;
use burn::prelude::{Device, Int, Module, Tensor};
use burn::tensor::activation::relu;
use burn::train::metric::{AccuracyMetric, LossMetric};
use burn::train::{
    ClassificationOutput, InferenceStep, Learner, SupervisedTraining, TrainOutput, TrainStep,
};
use patchframe::Error;
use patchframe::loader::{Batches, IntoTensors};
use patchframe::ndarray::{Array1, Array3};
use patchframe::prelude::*;
use patchframe::transform::{Filter, Mel};
use patchframe_examples::Input;
use patchframe_examples::recordings::{self, Clip};

const EPOCHS: usize = 12;
const BANDS: usize = 32;
const FRAMES: usize = 32;
const WIDTH: usize = 64;

fn main() -> Result {
    let input = Input::argument_or(recordings::write_sample)?;
    let clips = recordings::discover(input.path())?;
    let test = clips.filter(|c| c.take.le(4))?;
    let [train, valid] =
        clips.filter(|c| c.take.gt(4))?.split_stratified(|c| c.digit, [0.9, 0.1], 7)?;

    let device = Device::flex();
    device.seed(7);
    let train = loader(&train).shuffle(7);
    let rates = CosineAnnealingLrSchedulerConfig::new(3e-3, EPOCHS * train.batch_count()?);
    let rates = rates.init().map_err(Error::other)?;
    let learner =
        Learner::new(Network::new(&device.clone().autodiff()), AdamConfig::new().init(), rates);
    let logs = tempfile::tempdir()?;
    let (train, valid) = (train.into_burn(&device, 0)?, loader(&valid).into_burn(&device, 0)?);
    let trained = SupervisedTraining::new(logs.path(), train, valid)
        .metrics((AccuracyMetric::new(), LossMetric::new()))
        .num_epochs(EPOCHS)
        .summary()
        .launch(learner);
    if let Some(error) = trained.error {
        return Err(Error::other(error.to_string()));
    }

    let mut right = 0;
    for batch in loader(&test).epoch(0) {
        let (features, digits) = batch?;
        let guesses = trained.model.forward(features.into_tensors(&device)?).argmax(1).into_data();
        right += guesses.iter::<i64>().zip(digits).filter(|(guess, digit)| guess == digit).count();
    }
    println!("accuracy {:.3}", right as f64 / test.len() as f64);
    Ok(())
}

/// Each clip, whatever its length and its loudness, becomes features of one shape.
fn loader(clips: &Dataset<Clip>) -> Batches<(Array3<f32>, Array1<i64>)> {
    clips.batches(32, |c| {
        let levels = c.data.mix_down().log_mel(Mel::new(BANDS)).squeeze(Channel);
        (levels.resize(Time(FRAMES as i64), Filter::Bilinear).standardize(), c.digit.cast::<i64>())
    })
}

#[derive(Module, Debug)]
struct Network {
    layers: Vec<Conv1d>,
    digits: Linear,
}

impl Network {
    fn new(device: &Device) -> Self {
        let layer = |inputs| {
            let halving = Conv1dConfig::new(inputs, WIDTH, 5).with_stride(2);
            halving.with_padding(PaddingConfig1d::Explicit(2, 2)).init(device)
        };
        let digits = LinearConfig::new(WIDTH * FRAMES / 8, 10).init(device);
        Self { layers: vec![layer(BANDS), layer(WIDTH), layer(WIDTH)], digits }
    }

    fn forward(&self, features: Tensor<3>) -> Tensor<2> {
        let hidden = self.layers.iter().fold(features, |hidden, layer| relu(layer.forward(hidden)));
        self.digits.forward(hidden.flatten(1, 2))
    }
}

impl InferenceStep for Network {
    type Input = (Tensor<3>, Tensor<1, Int>);
    type Output = ClassificationOutput;

    fn step(&self, (features, digits): Self::Input) -> ClassificationOutput {
        let scores = self.forward(features);
        let loss = CrossEntropyLossConfig::new().init(&scores.device());
        ClassificationOutput::new(loss.forward(scores.clone(), digits.clone()), scores, digits)
    }
}

impl TrainStep for Network {
    type Input = (Tensor<3>, Tensor<1, Int>);
    type Output = ClassificationOutput;

    fn step(&self, batch: Self::Input) -> TrainOutput<ClassificationOutput> {
        let output = InferenceStep::step(self, batch);
        TrainOutput::new(self, output.loss.backward(), output)
    }
}
