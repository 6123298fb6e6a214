//! Turns a model's scores into events.

use super::Scores;
use super::inference::slice;
use crate::Schema;
use crate::dataset::Dataset;
use crate::dims::{Position, Scale, Seconds, Slice, Span, Unit};
use crate::error::{Result, ensure, error};

/// A stretch of a recording in which one class scores highly.
#[derive(Schema, Clone, Debug, PartialEq)]
pub struct Detection {
    /// The recording's index value.
    pub recording: String,
    /// From the start of the recording.
    pub span: Slice<Seconds>,
    /// The name of its class.
    pub class: String,
    /// Its highest score.
    pub score: f32,
}

impl Dataset<Scores> {
    /// Each stretch of `least` or longer in which a class scores `threshold` or more. Those of one
    /// recording are in order of start. See [`Inference`](super::Inference) for an example.
    ///
    /// # Errors
    /// If `classes` does not name each channel of the scores, or `threshold` is NaN.
    pub fn events(
        &self,
        classes: impl IntoIterator<Item: AsRef<str>>,
        threshold: f32,
        least: Seconds,
    ) -> Result<Dataset<Detection>> {
        ensure!(!threshold.is_nan(), InvalidArgument, "the threshold is NaN");
        let classes = Vec::from_iter(classes.into_iter().map(|it| it.as_ref().to_owned()));
        let (least, mut events) = (least.0.to_ticks()?, Vec::new());
        for row in self.rows()? {
            let row = row?;
            let own = row.events(&classes, threshold, least);
            events.extend(own.map_err(|error| error.at_row(&row.recording))?);
        }
        Dataset::from_rows(events)
    }
}

impl Scores {
    fn events(&self, classes: &[String], threshold: f32, least: i64) -> Result<Vec<Detection>> {
        let (scores, whole) = (self.scores.load()?, self.span.0.as_ref()[0]);
        let (named, scored) = (classes.len(), scores.nrows());
        ensure!(named == scored, Shape, "{named} classes are named, but {scored} are scored");
        let rate = self.scores.sample_rate()?;
        let rate = rate.ok_or_else(|| error!(SchemaMismatch, "the scores have no rate"))?;
        // The scores may have been sliced.
        let in_view = self.scores.extent_in(Seconds)?.0.as_ref()[0];
        let clock = Scale::new(Unit::SECONDS, rate, whole.start.saturating_add(in_view.start));
        let mut events = Vec::new();
        for (class, scores) in classes.iter().zip(scores.rows()) {
            let (scores, mut end) = (scores.to_vec(), 0);
            for run in scores.chunk_by(|a, b| (*a >= threshold) == (*b >= threshold)) {
                let first = end;
                end += run.len() as i64;
                let (start, stop) = (clock.position(first)?, clock.position(end)?.min(whole.stop));
                // Each bound is rounded to a nanosecond.
                if run[0] >= threshold
                    && stop > start
                    && stop.saturating_sub(start) >= least.saturating_sub(1)
                {
                    let (recording, class) = (self.recording.clone(), class.clone());
                    let score = run.iter().copied().fold(threshold, f32::max);
                    events.push(Detection {
                        recording,
                        span: slice(Span::new(start, stop)),
                        class,
                        score,
                    });
                }
            }
        }
        events.sort_by_key(|event| event.span.0.as_ref()[0].start);
        Ok(events)
    }
}
