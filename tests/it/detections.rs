//! A model's scores along recordings, the events in them, and their tables.

use crate::support::{fails, seeded};
use patchframe::ErrorKind;
use patchframe::formats::Audio;
use patchframe::loader::{Blend, Detection, Inference};
use patchframe::ndarray::{Array1, Array2, Array3, Axis, array};
use patchframe::prelude::*;
use patchframe::store::Csv;
use proptest::collection::vec;
use proptest::prelude::*;
use std::fs;

#[derive(Schema)]
struct Recording {
    #[patchframe(index)]
    name: String,
    data: Audio,
}

/// At 10 Hz, and named `r0`, `r1` and so on.
fn recordings(all: &[Vec<u8>]) -> Result<Dataset<Recording>> {
    let recording = |(number, samples): (usize, &Vec<u8>)| {
        let samples = Array1::from_iter(samples.iter().map(|&it| f32::from(it)));
        let data = Audio::from_array_with_rate(samples.insert_axis(Axis(0)), 10, Seconds)?;
        Ok(Recording { name: format!("r{number}"), data })
    };
    Dataset::from_rows(all.iter().enumerate().map(recording).collect::<Result<Vec<_>>>()?)
}

fn tenths(count: usize) -> Seconds {
    Seconds(count as f64 / 10.0)
}

/// The first and the end of each run of `least` or more values that are 5 or more.
fn runs(values: &[f32], least: usize) -> Vec<(usize, usize)> {
    let is_high = |at: usize| values.get(at).is_some_and(|&it| it >= 5.0);
    let starts = (0..values.len()).filter(|&at| is_high(at) && (at == 0 || !is_high(at - 1)));
    let runs = starts.map(|start| (start, (start..).find(|&at| !is_high(at)).unwrap()));
    runs.filter(|run| run.1 - run.0 >= least).collect()
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn events_are_the_runs_of_the_stitched_scores(
        all in vec(vec(0..10_u8, 6..30), 1..4), size in 1..7_usize, stride in 1..8_usize,
        batch in 1..9_usize, least in 0..4_usize, shifts: bool, by_frame: bool,
    ) {
        let (files, edge) = (recordings(&all)?, if shifts { Edge::Shift } else { Edge::Pad });
        let grid = Grid::new(tenths(size)).stride(tenths(stride)).edge(edge);
        let inference = Inference::new(grid).batch_size(batch).blend(Blend::Max);
        let scores = match by_frame {
            true => inference.run(&files, |c| c.data, Ok)?,
            false => inference.run(&files, |c| c.data, |it| Ok(it.index_axis_move(Axis(2), 0)))?,
        };
        let mut naive: Vec<_> = all.iter().map(|it| vec![f32::NAN; it.len()]).collect();
        for window in files.cut(|c| c.data, grid)?.rows()? {
            let window = window?;
            let (number, start) = (window.name[1..].parse::<usize>()?, (window.window.start().0 * 10.0).round() as usize);
            for at in start..all[number].len().min(start + size) {
                naive[number][at] = naive[number][at].max(all[number][if by_frame { at } else { start }].into());
            }
        }
        let mut expected = Vec::new();
        for (number, values) in naive.iter().enumerate() {
            for (start, end) in runs(values, least) {
                let (span, score) = (Slice::new(tenths(start)..tenths(end))?, values[start..end].iter().copied().fold(0.0, f32::max));
                expected.push(Detection { recording: format!("r{number}"), span, class: "a".into(), score });
            }
        }
        let events = scores.events(["a"], 5.0, tenths(least))?;
        prop_assert_eq!(events.rows()?.collect::<Result<Vec<_>>>()?, expected);
    }
}

#[test]
fn events_of_a_view_lie_in_the_recording() -> Result {
    let (files, part) = (recordings(&[vec![9, 0, 0, 0, 8, 6, 0, 0]])?, Slice::new(tenths(2)..)?);
    let inference = Inference::new(Grid::new(tenths(4)).stride(tenths(2)));
    let scores =
        inference.run(&files, move |c| c.data.slice(part), |it| Ok(it.sum_axis(Axis(2))))?;
    assert_eq!(scores.row(0)?.span, Slice::new(tenths(2)..tenths(8))?);
    assert_eq!(scores.row(0)?.scores.load()?, array![[14.0, 14.0, 14.0]]);

    let scores = inference.run(&files, move |c| c.data.slice(part), Ok)?;
    let mut row = scores.row(0)?;
    row.scores = row.scores.slice(Time(3)..)?;
    for (scores, start) in [(scores, 4), (Dataset::from_rows([row])?, 5)] {
        let spans = scores.events(["a"], 5.0, Seconds(0.0))?.row(0)?.span;
        assert_eq!(spans, Slice::new(tenths(start)..tenths(6))?);
    }
    Ok(())
}

#[test]
fn mistakes_are_named() -> Result {
    let (files, grid) = (recordings(&[vec![1; 6], vec![1]])?, Grid::new(tenths(2)));
    let inference = Inference::new(grid).batch_size(2);
    let wrong = inference.run(&files, |c| c.data, |_| Ok(Array2::zeros((5, 1))));
    fails(wrong, ErrorKind::Shape, &["for 2 windows"]);
    let changing = |it: Array3<f32>| Ok(Array2::zeros((it.dim().0, it.dim().0)));
    fails(inference.run(&files, |c| c.data, changing), ErrorKind::Shape, &["the next"]);
    let clipped = Inference::new(grid.edge(Edge::Clip)).run(&files, |c| c.data, Ok);
    fails(clipped, ErrorKind::InvalidArgument, &["Edge::Pad"]);
    assert!(inference.batch_size(0).run(&files, |c| c.data, Ok).is_err());

    let scores = inference.run(&files, |c| c.data, Ok)?;
    assert_eq!((scores.len(), scores.warnings().len()), (1, 1));
    fails(scores.events(["a", "b"], 0.5, Seconds(0.0)), ErrorKind::Shape, &["r0", "2 classes"]);
    Ok(())
}

fn event(recording: &str, class: &str) -> Result<Detection> {
    let span = Slice::new(Seconds(0.5)..Seconds(1.25))?;
    Ok(Detection { recording: recording.into(), span, class: class.into(), score: 0.75 })
}

#[test]
fn tables_read_back() -> Result {
    #[derive(Schema)]
    struct Label {
        recording: String,
        span: Slice<Seconds>,
        class: String,
    }
    let (folder, classes) = (tempfile::tempdir()?, ["wren, \"young\"", "=1+1", "007"]);
    let events = classes.iter().map(|class| event("site/dawn", class));
    let events = Dataset::from_rows(events.collect::<Result<Vec<_>>>()?)?;
    events.write_audacity(&folder, ["site/dawn", "dusk"])?;
    let read = |name| fs::read_to_string(folder.path().join(name));
    assert_eq!(read("dusk.labels.txt")?, "");
    assert!(
        read("site/dawn.labels.txt")?.starts_with("0.5\t1.25\twren, \"young\"\n0.5\t1.25\t'=1+1\n")
    );
    let labels = Label::read_csv(Csv::new(&folder).header(false).file_column("recording"))?;
    assert_eq!(labels.column(|c| c.class)?, classes);
    assert_eq!(labels.row(0)?.span, events.row(0)?.span);

    events.write_raven(&folder, ["site/dawn", "dusk"], 0.0..8000.0)?;
    let header = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\tAnnotation\tScore\n";
    assert_eq!(read("dusk.Table.1.selections.txt")?, header);
    let table = read("site/dawn.Table.1.selections.txt")?;
    assert_eq!(
        table.lines().last(),
        Some("3\tSpectrogram 1\t1\t0.5\t1.25\t0.0\t8000.0\t007\t0.75")
    );
    Ok(())
}

#[test]
fn a_refused_table_writes_nothing() -> Result {
    let folder = tempfile::tempdir()?;
    for (recording, class, listed, kind, word) in [
        ("b", "x\ty", "b", ErrorKind::InvalidArgument, "tab"),
        ("../b", "x", "../b", ErrorKind::InvalidArgument, "below"),
        ("b", "x", "c", ErrorKind::MissingRow, "\"b\""),
    ] {
        let events = Dataset::from_rows([event(recording, class)?])?;
        fails(events.write_audacity(&folder, ["a", listed]), kind, &[word]);
    }
    assert_eq!(fs::read_dir(&folder)?.count(), 0);
    Ok(())
}

#[test]
#[cfg(feature = "signal")]
fn an_event_on_a_spectrogram_ends_with_its_recording() -> Result {
    use patchframe::transform::Stft;
    for (samples, edge) in [(40, Edge::Pad), (41, Edge::Pad), (47, Edge::Pad), (43, Edge::Shift)] {
        let (files, inference) =
            (recordings(&[vec![1; samples]])?, Inference::new(Grid::new(tenths(8)).edge(edge)));
        let sure = |batch: patchframe::ndarray::Array4<f32>| Ok(Array2::ones((batch.dim().0, 1)));
        let whole = inference.run(&files, |c| c.data.spectrogram(Stft::new(8, 4)), sure)?;
        let part = inference.run(
            &files,
            |c| c.data.slice(Seconds(0.0)..Seconds(3.0)).spectrogram(Stft::new(8, 4)),
            sure,
        )?;
        for (scores, end) in [(whole, samples), (part, 30)] {
            let spans = scores.events(["wren"], 0.5, Seconds(0.0))?.column(|c| c.span)?;
            assert_eq!(spans, [Slice::new(tenths(0)..tenths(end))?], "{samples} {edge:?}");
        }
    }
    Ok(())
}
