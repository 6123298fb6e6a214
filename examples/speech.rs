//! From a folder laid out as LibriSpeech is to padded log-mel batches, with their texts.
//!
//! `cargo run --release --features signal --example speech [-- FOLDER]`, where `FOLDER` holds
//! `SPEAKER/CHAPTER/`, each with its utterances and a `.trans.txt` file.

use patchframe::formats::{Audio, Sound, write_wav};
use patchframe::ndarray::Array2;
use patchframe::prelude::*;
use patchframe::store::Csv;
use patchframe::transform::Mel;
use patchframe_examples::Input;
use std::fs::{self, File};
use std::path::Path;

/// An utterance's name, a space, and what is said.
#[derive(Schema)]
struct Line {
    line: String,
}

#[derive(Schema)]
struct Utterance {
    sound: Audio,
    text: String,
}

fn main() -> Result {
    let input = Input::argument_or(write_sample)?;

    let lines = Line::read_csv(
        Csv::new(input.path().join("**/*.trans.txt"))
            .header(false)
            .delimiter(b'\t')
            .quotes(false)
            .raw_text(true),
    )?;
    let utterances = Sound::discover(input.path())?
        .joined(&lines, |file, l| file.name.extract("[^/]*$", 0).eq(l.line.extract(r"^\S+", 0)))?
        .project(|(file, l)| Cols::<Utterance> {
            sound: file.data,
            text: l.line.replace_matches(r"^\S+ ", ""),
        })?;

    // No batch holds more than a minute of sound, with its padding.
    let loader = utterances
        .bucket_by(|c| c.sound.length(Seconds))
        .batches(64, |c| {
            (
                c.sound
                    .mix_down()
                    .resample(16_000)
                    .log_mel(Mel::kaldi(80))
                    .squeeze(Channel)
                    .padded(Time),
                c.text,
            )
        })
        .budget(60.0)
        .random_gain(-6.0..6.0)
        .random_mask(Frequency(27))
        .random_mask(Seconds(0.4))
        .shuffle(7);

    println!("{} utterances in {} batches", utterances.len(), loader.batch_count()?);
    for batch in loader.epoch(0).take(5) {
        let (mels, texts) = batch?;
        println!(
            "{:?} with the frames {}, from {:?} on",
            mels.values.shape(),
            mels.lengths,
            texts[0]
        );
    }
    Ok(())
}

/// Two chapters of hums, which last as long as their texts would.
fn write_sample(folder: &Path) -> Result {
    for (speaker, chapter) in [(19, 198), (26, 495)] {
        let (place, mut transcript) = (folder.join(format!("{speaker}/{chapter}")), String::new());
        fs::create_dir_all(&place)?;
        for number in 0..10 {
            let name = format!("{speaker}-{chapter}-{number:04}");
            let hum = Array2::from_shape_fn((1, 16_000 * (1 + number)), |(_, at)| {
                0.1 * (at as f32 / speaker as f32).sin()
            });
            let hum = Audio::from_array_with_rate(hum, 16_000, Seconds)?;
            write_wav(File::create(place.join(format!("{name}.wav")))?, &hum.erase())?;
            transcript += &format!("{name} IT'S A{} HUM\n", " LONG".repeat(number));
        }
        fs::write(place.join(format!("{speaker}-{chapter}.trans.txt")), transcript)?;
    }
    Ok(())
}
