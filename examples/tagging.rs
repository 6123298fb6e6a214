//! From tables of sound events to balanced log-mel batches, with targets for clips and frames.
//!
//! `cargo run --release --features signal --example tagging [-- FOLDER]`. `FOLDER` holds Raven's selection tables, or
//! lists of AudioSet's segments, and a WAV file for each recording or segment. A hum stands in for
//! any that is missing, since such tables are often published without their sound.

use patchframe::formats::{Audio, Wav};
use patchframe::ndarray::{Array2, Axis};
use patchframe::prelude::*;
use patchframe::transform::Mel;
use patchframe_examples::Input;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

const RATE: u32 = 16_000;

#[derive(Schema)]
struct Recording {
    name: String,
    data: Audio,
}

#[derive(Schema)]
struct Event {
    recording: String,
    span: Slice<Seconds>,
    label: String,
}

fn main() -> Result {
    let input = Input::argument_or(write_sample)?;
    let events = read_events(input.path())?;
    let labels = events.vocabulary(|event| event.label)?;
    labels.save(patchframe_examples::output("tagging.json")?)?;

    let clips = recordings(input.path(), &events)?
        .cut(|c| c.data, Grid::new(Seconds(10.0)).edge(Edge::Clip))?
        .attach(&events, |clip, e| clip.name.eq(e.recording) & clip.window.overlaps(e.span))?;
    println!("{} events of {} classes in {} clips", events.len(), labels.len(), clips.len());

    let loader = clips
        .balanced(|c| c.attached.list(|event| event.label))
        .batches(8, |c| {
            let mel = c.data.mix_down().resample(RATE).log_mel(Mel::new(64));
            let event = |e: Cols<Event>| (e.span, e.label.class_in(&labels));
            let heard = c.attached.multi_hot(mel, event, labels.len());
            (mel, heard, c.attached.frames_like(mel, event, labels.len()))
        })
        .random_crop_or_pad(Seconds(5.0))
        .random_gain(-6.0..6.0)
        .random_mask(Frequency(8))
        .draws(32)
        .seed(7);
    for batch in loader.epoch(0) {
        let (mels, heard, frames) = batch?;
        println!(
            "log-mel {:?}, frames {:?}, classes heard in each clip: {}",
            mels.shape(),
            frames.shape(),
            heard.sum_axis(Axis(1))
        );
    }
    Ok(())
}

/// A line of a Raven table.
#[derive(Schema)]
struct Selection {
    selection: u32,
    #[patchframe(rename = "Begin Time (s)")]
    begin: f64,
    #[patchframe(rename = "End Time (s)")]
    end: f64,
    species: String,
}

/// A line of AudioSet's list. Its labels hold for all of it.
#[derive(Schema)]
struct Segment {
    #[patchframe(rename = "YTID")]
    video: String,
    start_seconds: f64,
    end_seconds: f64,
    positive_labels: String,
}

fn read_events(folder: &Path) -> Result<Dataset<Event>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let (mut paths, mut events) = (paths.collect::<Result<Vec<_>>>()?, Vec::new());
    paths.sort();
    let mut add = |recording: &str, start, end, label: &str| -> Result {
        let span = Slice::new(Seconds(start)..Seconds(end))?;
        events.push(Event { recording: recording.into(), span, label: label.into() });
        Ok(())
    };
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if let Some((recording, _)) = name.split_once(".Table.") {
            // Raven lists a selection once for each view.
            for call in Selection::read_csv(&path)?.distinct_by(|c| c.selection)?.rows()? {
                let call = call?;
                add(recording, call.begin, call.end, &call.species)?;
            }
        } else if name.contains("_segments") {
            for segment in Segment::read_csv(&path)?.rows()? {
                let Segment { video, start_seconds, end_seconds, positive_labels } = segment?;
                for label in positive_labels.split(',') {
                    add(&video, 0.0, end_seconds - start_seconds, label)?;
                }
            }
        }
    }
    Dataset::from_rows(events)
}

fn recordings(folder: &Path, events: &Dataset<Event>) -> Result<Dataset<Recording>> {
    let mut ends = BTreeMap::new();
    for event in events.values(|e| (e.recording, e.span.end(Seconds)))? {
        let (name, end) = event?;
        let last = ends.entry(name).or_insert(end);
        *last = end.max(*last);
    }
    let longest = ends.values().copied().fold(0.0, f64::max);
    let samples = (longest * f64::from(RATE)).ceil() as usize;
    let hum = Array2::from_shape_fn((1, samples), |(_, at)| 0.1 * (at as f32 / 8.0).sin());
    let hum = Audio::from_array_with_rate(hum, RATE, Seconds)?;
    let recording = |(name, end): (String, f64)| {
        let path = folder.join(format!("{name}.wav"));
        let data =
            if path.exists() { Wav::open(path)? } else { hum.slice(Seconds(0.0)..Seconds(end))? };
        Ok(Recording { name, data })
    };
    Dataset::from_rows(ends.into_iter().map(recording).collect::<Result<Vec<_>>>()?)
}

/// A wren that calls often, an owl that calls once, and two segments.
fn write_sample(folder: &Path) -> Result {
    let mut table =
        String::from("Selection\tBegin Time (s)\tEnd Time (s)\tSpecies\n0\t3\t8\towl\n");
    for call in 1..40 {
        table += &format!("{call}\t{call}.2\t{call}.6\twren\n");
    }
    fs::write(folder.join("dawn.Table.1.selections.txt"), table)?;
    let segments = "YTID,start_seconds,end_seconds,positive_labels\n\
                    street,30,40,\"speech,car\"\nporch,0,1.5,speech\n";
    Ok(fs::write(folder.join("train_segments.csv"), segments)?)
}
