//! Spoken digits, from a folder that holds `labels.csv` and `recordings/`. `train.py` trains on them.

#![cfg(feature = "python")]

use patchframe::formats::{Audio, Wav};
use patchframe::loader::Batches;
use patchframe::prelude::*;
use patchframe::python::{self, PythonBatch};
use patchframe::transform::{Filter, Mel};
use std::path::Path;

python::module!(pipeline);

/// Takes up to this one are the test set.
const LAST_TEST_TAKE: u32 = 4;

#[derive(Schema)]
struct Label {
    file: String,
    digit: i64,
    take: u32,
}

#[derive(Schema)]
struct Clip {
    sound: Audio,
    digit: i64,
    take: u32,
}

/// This rank's share of the training clips, as features of 32 bands by 32 frames, and digits.
#[python::export]
fn train(folder: &Path, rank: usize, ranks: usize) -> Result<Batches<impl PythonBatch>> {
    let clips = clips(folder)?.filter(|c| c.take.gt(LAST_TEST_TAKE))?;
    Ok(batches(&clips).shuffle(7).shard(rank, ranks))
}

/// The same for the test clips.
#[python::export]
fn test(folder: &Path, rank: usize, ranks: usize) -> Result<Batches<impl PythonBatch>> {
    Ok(batches(&clips(folder)?.filter(|c| c.take.le(LAST_TEST_TAKE))?).shard(rank, ranks))
}

fn clips(folder: &Path) -> Result<Dataset<Clip>> {
    Label::read_csv(folder.join("labels.csv"))?.project(|c| Cols::<Clip> {
        sound: c.file.open_in(folder, Wav::default()),
        digit: c.digit,
        take: c.take,
    })
}

/// Each clip, whatever its length and its loudness, becomes features of one shape.
fn batches(clips: &Dataset<Clip>) -> Batches<impl PythonBatch + use<>> {
    clips.batches(32, |c| {
        let levels = c.sound.mix_down().log_mel(Mel::new(32)).squeeze(Channel);
        (levels.resize(Time(32), Filter::Bilinear).standardize(), c.digit)
    })
}
