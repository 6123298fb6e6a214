//! Listed one-second segments of WAV files, in order.

use crate::loading::{Check, measure};
use crate::rules::rules;
use crate::{Outcome, inputs};
use patchframe::formats::{Audio, Wav};
use patchframe::prelude::*;
use patchframe::source::Handle;
use std::path::{Path, PathBuf};

const SAMPLES: i64 = 16_000;

#[derive(Schema)]
struct Segment {
    span: Slice<Time>,
    #[patchframe(slice_by = span)]
    audio: Audio,
}

pub fn run(data: &Path) -> Result<Outcome> {
    segments::<Wav>(data, "wav", "wav")
}

/// The segments of `<folder>_segments.parquet`, from the clips in `folder`.
pub fn segments<S>(data: &Path, folder: &str, suffix: &str) -> Result<Outcome>
where
    S: Default + Source<Item = PathBuf, Element = f32, Dims = (Channel, Time)>,
{
    let rows = inputs::integer_rows(&data.join(format!("{folder}_segments.parquet")))?;
    let clips = rows.iter().map(|[clip, _]| clip + 1).max().unwrap_or(0);
    measure(Check::InOrder, || {
        let files = Handle::new(S::default())?;
        let clip = |clip| files.item(data.join(format!("{folder}/{clip}.{suffix}")));
        let clips: Vec<_> = (0..clips).map(clip).collect();
        let segment = |&[clip, start]: &[i64; 2]| {
            let span = Slice::new(Time(start)..Time(start + SAMPLES))?;
            Ok(Segment { span, audio: clips[clip as usize].clone() })
        };
        let segments = Dataset::from_rows(rows.iter().map(segment).collect::<Result<Vec<_>>>()?)?;
        Ok(segments.batches(rules().batch, |c| c.audio))
    })
}
