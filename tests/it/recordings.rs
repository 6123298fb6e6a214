//! Sound files in datasets, each at its own rate and length.

use crate::array_files::{Folder, WavKind};
use crate::support::fails;
use patchframe::ErrorKind::OutOfBounds;
use patchframe::formats::{Audio, Wav};
use patchframe::join::overlap;
use patchframe::prelude::*;
use patchframe::source::OutOfBounds::{Clip, Pad};

#[derive(Schema)]
struct Recording {
    audio: Audio,
}

fn recording(folder: &Folder, name: &str, file: Vec<u8>) -> Result<Dataset<Recording>> {
    Dataset::from_rows([Recording { audio: Wav::open(folder.write(name, file))? }])
}

#[test]
fn one_span_of_seconds_is_read_at_the_rate_of_each_row() -> Result {
    let folder = Folder::new();
    let two_seconds = |rate: u32| {
        let samples = (0..2 * i64::from(rate)).map(|at| 37 * at - 3_000_000);
        recording(&folder, &format!("{rate}.wav"), WavKind::mono(rate, 3).file(samples))
    };
    let rows = two_seconds(12_000)?.concat_rows_renumbered([&two_seconds(96_000)?])?;
    let mut found = Vec::new();
    for audio in rows.values(|c| c.audio.slice(Seconds(0.75)..Seconds(1.25)))? {
        let audio = audio? * 2_f32.powi(23);
        found.push((audio.len(), audio[[0, 0]], audio[[0, audio.len() - 1]]));
    }
    assert_eq!(found, [(6000, -2_667_000.0, -2_445_037.0), (48_000, -336_000.0, 1_439_963.0)]);
    Ok(())
}

#[test]
fn recordings_of_unequal_rates_overlap_in_seconds() -> Result {
    let folder = Folder::new();
    let slow = recording(&folder, "slow.wav", WavKind::mono(100, 2).file(0..50))?;
    let fast = recording(&folder, "fast.wav", WavKind::mono(400, 2).file(0..100))?;
    let plan =
        slow.join(&fast, |l, r| overlap(l.audio.extent_in(Seconds), r.audio.extent_in(Seconds)))?;
    assert_eq!(plan.column(|p| p.overlap)?.to_vec(), [0.25]);
    Ok(())
}

#[test]
fn an_array_gives_its_sample_rate_or_says_that_it_has_none() -> Result {
    let folder = Folder::new();
    let rows = recording(&folder, "a.wav", WavKind::mono(22_050, 2).file(0..10))?;
    assert_eq!(rows.column(|c| c.audio.sample_rate())?.to_vec(), [22_050.0]);
    let silent = Audio::from_array(patchframe::ndarray::Array2::zeros((1, 4)));
    let rates =
        Dataset::from_rows([Recording { audio: silent }])?.column(|c| c.audio.sample_rate());
    fails(rates, patchframe::ErrorKind::SchemaMismatch, &["no sample rate"]);
    Ok(())
}

#[test]
fn frames_that_only_the_header_promises_lie_outside_the_recording() -> Result {
    let (folder, declared) = (Folder::new(), WavKind::mono(8000, 2).file(0..100));
    let rows = recording(&folder, "cut.wav", declared[..44 + 2 * 60].to_vec())?;
    assert_eq!(rows.column(|c| c.audio.length(Time))?.to_vec(), [60]);

    let late = rows.row(0)?.audio.slice(Time(50)..Time(70))?;
    fails(late.load(), OutOfBounds, &["cut.wav", "50..70", "0..60"]);
    let read = |policy| -> Result<Vec<i32>> {
        Ok(late.out_of_bounds(policy).load()?.iter().map(|it| (it * 32768.0) as i32).collect())
    };
    assert_eq!(read(Clip)?, Vec::from_iter(50..60));
    assert_eq!(read(Pad)?, Vec::from_iter((50..60).chain([0; 10])));
    Ok(())
}
