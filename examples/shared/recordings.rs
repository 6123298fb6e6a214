//! Spoken digits: WAV files in `recordings/`, and `labels.csv` beside that folder.

use crate::scatter;
use patchframe::formats::{Audio, Wav, write_wav};
use patchframe::ndarray::Array2;
use patchframe::prelude::*;
use patchframe::source::{Handle, InMemory, ItemInfo};
use std::f32::consts::{PI, TAU};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

#[derive(Schema)]
struct Label {
    /// From the folder of the table.
    file: PathBuf,
    digit: u8,
    speaker: String,
    take: u32,
}

#[derive(Schema)]
pub struct Clip {
    #[patchframe(index)]
    pub name: String,
    pub digit: u8,
    pub speaker: String,
    pub take: u32,
    pub data: Audio,
}

/// Joins the labels to the recordings. Reads headers only.
pub fn discover(folder: &Path) -> Result<Dataset<Clip>> {
    let files = Wav::discover(folder.join("recordings"))?;
    let labels = Label::read_csv(folder.join("labels.csv"))?;
    let stem = |file: PathBuf| file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let plan = files.join(&labels, |file, label| file.name.eq(label.file.apply(stem)))?;
    println!(
        "{} of {} labels have one of the {} recordings",
        plan.len(),
        labels.len(),
        files.len()
    );
    files.merge(&labels, &plan)?.select()
}

/// Twenty takes of ten tones, each of which stands for a digit.
pub fn write_sample(folder: &Path) -> Result {
    const RATE: u32 = 8000;
    fs::create_dir(folder.join("recordings"))?;
    let mut table = String::from("file,digit,speaker,take\n");
    for (digit, take) in (0..10).flat_map(|digit| (0..20).map(move |take| (digit, take))) {
        let len = 2400 + scatter(digit * 20 + take, 4000);
        let hertz = (300 + 250 * digit + scatter(take, 40)) as f32;
        let tone = Array2::from_shape_fn((1, len), |(_, at)| {
            let swell = (PI * at as f32 / len as f32).sin();
            0.5 * swell * (TAU * hertz * at as f32 / RATE as f32).sin()
        });
        let info = ItemInfo::<(Channel, Time)>::new([1, len]).rate(RATE, Seconds)?;
        let audio = Handle::new(InMemory::new().with_info(tone, info)?)?.item(0_u64);
        let file = format!("recordings/{digit}_tone_{take}.wav");
        write_wav(File::create(folder.join(&file))?, &audio.erase())?;
        table += &format!("{file},{digit},tone,{take}\n");
    }
    Ok(fs::write(folder.join("labels.csv"), table)?)
}
