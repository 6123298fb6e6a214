//! Events as the tables that Raven and Audacity open beside a recording.

use super::Csv;
use crate::Schema;
use crate::dataset::Dataset;
use crate::error::{Result, ensure, error};
use crate::loader::Detection;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Component, Path};

#[derive(Schema)]
struct Selection {
    #[patchframe(rename = "Selection")]
    number: u64,
    #[patchframe(rename = "View")]
    view: String,
    #[patchframe(rename = "Channel")]
    channel: u32,
    #[patchframe(rename = "Begin Time (s)")]
    begin: f64,
    #[patchframe(rename = "End Time (s)")]
    end: f64,
    #[patchframe(rename = "Low Freq (Hz)")]
    low: f64,
    #[patchframe(rename = "High Freq (Hz)")]
    high: f64,
    #[patchframe(rename = "Annotation")]
    class: String,
    #[patchframe(rename = "Score")]
    score: f32,
}

#[derive(Schema)]
struct Label {
    start: f64,
    end: f64,
    class: String,
}

impl Dataset<Detection> {
    /// Writes a Raven selection table for each of `recordings`, even one with no events, as
    /// `NAME.Table.1.selections.txt` below `folder`. Each box spans the frequencies `hertz`.
    ///
    /// The columns are Raven's own, and then `Annotation` and `Score`. A table of the same name is
    /// replaced. A class that a spreadsheet would run is [marked as text](super::Csv#formulas).
    ///
    /// # Errors
    /// As for [`write_audacity`](Self::write_audacity), or if `hertz` is not a band of frequencies.
    pub fn write_raven(
        &self,
        folder: impl AsRef<Path>,
        recordings: impl IntoIterator<Item: AsRef<str>>,
        hertz: Range<f64>,
    ) -> Result {
        let Range { start: low, end: high } = hertz;
        let is_band = 0.0 <= low && low < high && high.is_finite();
        ensure!(is_band, InvalidArgument, "{hertz:?} is not a band of frequencies");
        for (name, events) in self.by_recording(recordings)? {
            let selection = |(Detection { span, class, score, .. }, number)| {
                let (view, begin, end) = ("Spectrogram 1".into(), span.start().0, span.end().0);
                Selection { number, view, channel: 1, begin, end, low, high, class, score }
            };
            let table =
                Dataset::from_rows(Vec::from_iter(events.into_iter().zip(1..).map(selection)))?;
            table.write_csv(tabbed(folder.as_ref(), &format!("{name}.Table.1.selections.txt"))?)?;
        }
        Ok(())
    }

    /// Writes an Audacity label table for each of `recordings`, even one with no events, as
    /// `NAME.labels.txt` below `folder`.
    ///
    /// Each line has an event's start, end and class, and there is no header.
    ///
    /// ```
    /// use patchframe::loader::Detection;
    /// use patchframe::prelude::*;
    ///
    /// let span = Slice::new(Seconds(0.5)..Seconds(1.25))?;
    /// let wren = Detection { recording: "dawn".into(), span, class: "wren".into(), score: 0.9 };
    /// let folder = tempfile::tempdir()?;
    /// Dataset::from_rows([wren])?.write_audacity(&folder, ["dawn", "dusk"])?;
    /// assert_eq!(std::fs::read(folder.path().join("dawn.labels.txt"))?, b"0.5\t1.25\twren\n");
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a file cannot be written. Nothing is written if an event is of another recording, a class
    /// holds a tab or a line end, or a recording's name would lead out of `folder`.
    pub fn write_audacity(
        &self,
        folder: impl AsRef<Path>,
        recordings: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result {
        for (name, events) in self.by_recording(recordings)? {
            let label = |Detection { span, class, .. }| Label {
                start: span.start().0,
                end: span.end().0,
                class,
            };
            let table = Dataset::from_rows(Vec::from_iter(events.into_iter().map(label)))?;
            table
                .write_csv(tabbed(folder.as_ref(), &format!("{name}.labels.txt"))?.header(false))?;
        }
        Ok(())
    }

    fn by_recording(
        &self,
        recordings: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<BTreeMap<String, Vec<Detection>>> {
        let mut tables = BTreeMap::new();
        for name in recordings {
            let name = name.as_ref();
            let is_below =
                Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
            ensure!(
                is_below && !name.is_empty(),
                InvalidArgument,
                "{name:?} does not name a file below the folder"
            );
            tables.insert(name.to_owned(), Vec::new());
        }
        for (row, event) in self.rows()?.enumerate() {
            let event = event?;
            if event.class.contains(['\t', '\r', '\n']) {
                let fault = error!(InvalidArgument, "{:?} holds a tab or a line end", event.class);
                return Err(fault.in_field("class").at_position(row));
            }
            let Some(table) = tables.get_mut(&event.recording) else {
                let fault = error!(
                    MissingRow,
                    "{:?} is not among the recordings to write", event.recording
                );
                return Err(fault.in_field("recording").at_position(row));
            };
            table.push(event);
        }
        Ok(tables)
    }
}

/// Neither program knows quotes.
fn tabbed(folder: &Path, name: &str) -> Result<Csv> {
    let path = folder.join(name);
    crate::io::atomic::create_folder(path.parent().unwrap_or(folder))?;
    Ok(Csv::new(path).delimiter(b'\t').quotes(false))
}
