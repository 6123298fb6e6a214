//! Files of speech to a model's input. `peers/pipelines.py` defines the work.

use crate::Outcome;
use crate::loading::{limited, time};
use crate::rules::rules;
use crate::sketch::Sketch;
use patchframe::formats::{Audio, Sound};
use patchframe::loader::{Batches, Padded};
use patchframe::ndarray::{Array3, Array4};
use patchframe::prelude::*;
use patchframe::transform::Mel;
use std::path::Path;

#[derive(Schema)]
struct Listed {
    path: String,
}

#[derive(Schema)]
struct Utterance {
    sound: Audio,
}

fn listed(data: &Path, workload: &str) -> Result<Dataset<Utterance>> {
    let table = Listed::read_parquet(data.join(format!("{workload}.parquet")))?;
    table.project(|c| Cols::<Utterance> { sound: c.path.open_in(data, Sound::default()) })
}

/// FLAC clips to Whisper's log-mel.
pub fn open_log_mel(data: &Path) -> Result<Batches<Array4<f32>>> {
    let clips = listed(data, "log_mel")?;
    Ok(limited(clips.batches(rules().batch, |c| c.sound.log_mel(Mel::whisper(80)))))
}

pub fn log_mel(data: &Path) -> Result<Outcome> {
    let open = || open_log_mel(data);
    let mut sketch = Sketch::default();
    for batch in open()?.epoch(0) {
        batch?.outer_iter().for_each(|mel| sketch.add_row(mel.iter().map(|it| f64::from(*it))));
    }
    Ok(Outcome::new(time(open)?, sketch.finish()))
}

/// MP3 and FLAC utterances to padded mono at 16 kHz.
pub fn open_resample(data: &Path) -> Result<Batches<Padded<Array3<f32>>>> {
    let utterances = listed(data, "resample_speech")?;
    Ok(limited(
        utterances.batches(rules().batch, |c| c.sound.mix_down().resample(16_000).padded(Time)),
    ))
}

pub fn resample(data: &Path) -> Result<Outcome> {
    let open = || open_resample(data);
    let mut sketches = [Sketch::default(), Sketch::default()];
    for batch in open()?.epoch(0) {
        let batch = batch?;
        batch
            .values
            .outer_iter()
            .for_each(|sound| sketches[0].add_row(sound.iter().map(|it| f64::from(*it))));
        batch.lengths.iter().for_each(|len| sketches[1].add_row([*len as f64]));
    }
    let check: Vec<_> = sketches.iter().flat_map(Sketch::finish).collect();
    Ok(Outcome::new(time(open)?, check))
}
