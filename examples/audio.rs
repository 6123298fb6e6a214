//! From WAV files and a table of labels to batches cut by seconds, or a look at AudioSet's labels.
//!
//! `cargo run --release --example audio [-- FOLDER]`. `FOLDER` holds `labels.csv` and
//! `recordings/`, or else AudioSet's `class_labels_indices.csv` and a list of its segments.
//! With `--features plot` it also draws.

use patchframe::formats::Audio;
use patchframe::prelude::*;
use patchframe::{Error, ErrorKind};
use patchframe_examples::{Input, recordings};
use std::path::Path;

const CLASS_LIST: &str = "class_labels_indices.csv";

fn main() -> Result {
    let input = Input::argument_or(recordings::write_sample)?;
    match input.path().join(CLASS_LIST).exists() {
        true => audioset(input.path()),
        false => digits(input.path()),
    }
}

#[derive(Schema)]
struct Segment {
    digit: u8,
    window: Slice<Seconds>,
    #[patchframe(slice_by = window)]
    data: Audio,
}

fn digits(folder: &Path) -> Result {
    let clips = recordings::discover(folder)?;
    println!("{clips:.5}\n");

    // Seconds become samples at each file's own rate. A last window that is short stays short.
    let grid = Grid::new(Seconds(0.25)).stride(Seconds(0.2)).edge(Edge::Clip);
    let segments = clips.cut(|c| c.data, grid)?.select::<Segment>()?;
    let segments = segments.filter(|c| c.data.length(Seconds).ge(0.1))?;
    println!("{segments:.5}\n");

    let loader = segments.batches(256, |c| (c.data.padded(Time), c.digit)).shuffle(7);
    for (number, batch) in loader.epoch(0).enumerate() {
        let (audio, digits) = batch?;
        if number < 3 {
            let short = audio.lengths.iter().filter(|&&len| len < audio.values.dim().2).count();
            println!(
                "audio {:?} ({short} padded), digits {:?}",
                audio.values.shape(),
                digits.shape()
            );
        }
    }
    println!("{}", loader.counters());

    #[cfg(feature = "plot")]
    {
        use patchframe::plot;
        let clip = clips.row(0)?;
        let sound = plot::waveform(&clip.data)?.above(&plot::spectrogram(&clip.data)?)?;
        let counts =
            plot::counts(segments.column(|c| c.digit)?)?.titled("Segments of each digit")?;
        sound
            .titled(&clip.name)?
            .above(&counts)?
            .save(patchframe_examples::output("audio.png")?)?;
    }
    Ok(())
}

#[derive(Schema)]
struct Labelled {
    #[patchframe(rename = "YTID")]
    video: String,
    start_seconds: f64,
    end_seconds: f64,
    /// Ids of classes, with commas between.
    positive_labels: String,
}

#[derive(Schema)]
struct Class {
    #[patchframe(index)]
    mid: String,
    display_name: String,
}

/// One class that is heard in one segment. Its `source` makes a table of these a plan.
#[derive(Schema)]
struct Heard {
    source: Ref<Class>,
    video: String,
    span: Slice<Seconds>,
}

#[derive(Schema)]
struct Total {
    #[patchframe(index)]
    class: String,
    segments: u64,
    seconds: f64,
}

fn audioset(folder: &Path) -> Result {
    let paths =
        std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    let is_list = |path: &&std::path::PathBuf| {
        path.file_name().is_some_and(|name| name.to_string_lossy().contains("_segments"))
    };
    let missing = || Error::new(ErrorKind::Io, "there is no list of segments").in_file(folder);
    let segments = Labelled::read_csv(paths.iter().filter(is_list).min().ok_or_else(missing)?)?;
    let classes = Class::read_csv(folder.join(CLASS_LIST))?;
    println!("{segments:.5}\n{} classes\n", classes.len());

    let mut heard = Vec::new();
    for segment in segments.rows()? {
        let Labelled { video, start_seconds, end_seconds, positive_labels } = segment?;
        let span = Slice::new(Seconds(start_seconds)..Seconds(end_seconds))?;
        let each = |mid| Heard { source: Ref::new(mid), video: video.clone(), span };
        heard.extend(positive_labels.split(',').map(each));
    }
    let heard = classes.explode(&Dataset::from_rows(heard)?)?;
    let totals =
        heard.group_by(|(class, _)| class.display_name)?.agg(
            |class, (_, heard)| Aggs::<Total> {
                class,
                segments: count(),
                seconds: heard.span.volume().sum(),
            },
        )?;
    println!("{}", totals.sort_by(|c| c.segments.desc())?);

    #[cfg(feature = "plot")]
    patchframe::plot::counts(heard.column(|(class, _)| class.display_name)?)?
        .titled("Segments of each AudioSet class")?
        .save(patchframe_examples::output("audioset.png")?)?;
    Ok(())
}
