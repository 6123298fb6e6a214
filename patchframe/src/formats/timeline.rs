//! Reads along time through pieces that each have their own start, such as records or blocks.

use crate::array::{Run, Target};
use crate::dims::{Dimension, Scale, Time};
use crate::error::{Result, bail};
use crate::source::gaps::Placer;
use crate::source::{Overlap, ReadContext};
use std::ops::Range;

/// Which piece holds each sample.
pub struct Timeline {
    /// In order, and apart from one another.
    spans: Vec<Span>,
    /// The samples recorded twice, unless one of the two is to be kept. In order and apart.
    refused: Vec<Range<usize>>,
}

#[derive(Clone)]
struct Span {
    samples: Range<usize>,
    piece: usize,
    /// Where the whole piece begins.
    at: usize,
}

impl Timeline {
    /// Lays out `pieces`, given in any order as their starts and lengths, none before the origin
    /// of `clock`.
    pub fn new(
        clock: Scale,
        pieces: impl Iterator<Item = (i64, usize)>,
        overlap: Overlap,
    ) -> Result<(Self, Placer)> {
        let mut pieces: Vec<_> = pieces.enumerate().collect();
        pieces.sort_by_key(|&(_, (start, _))| start);
        let mut placer = Placer::new(clock);
        let place = |(piece, (start, len))| {
            let at = placer.place(start, len)?.at;
            Ok(Span { samples: at..at + len, piece, at })
        };
        let mut whole = pieces.into_iter().map(place).collect::<Result<Vec<_>>>()?;
        whole.sort_by_key(|span| span.at);

        let mut this = Self { spans: Vec::with_capacity(whole.len()), refused: Vec::new() };
        if overlap == Overlap::Last {
            this.keep_last(&whole);
            return Ok((this, placer));
        }
        for span in &whole {
            let doubled = span.at..span.samples.end.min(this.end());
            if overlap == Overlap::Error && !doubled.is_empty() {
                match this.refused.last_mut().filter(|last| last.end >= doubled.start) {
                    Some(last) => last.end = last.end.max(doubled.end),
                    None => this.refused.push(doubled),
                }
            }
            this.extend(span, usize::MAX);
        }
        Ok((this, placer))
    }

    fn end(&self) -> usize {
        self.spans.last().map_or(0, |span| span.samples.end)
    }

    /// Adds the part of a piece that lies past all the spans so far, and before `until`.
    fn extend(&mut self, whole: &Span, until: usize) {
        let samples = whole.at.max(self.end())..whole.samples.end.min(until);
        if !samples.is_empty() {
            self.spans.push(Span { samples, ..*whole });
        }
    }

    fn keep_last(&mut self, whole: &[Span]) {
        // The pieces that have begun and may not have ended, the latest on top.
        let mut begun = Vec::new();
        for (index, span) in whole.iter().enumerate() {
            let until = whole.get(index + 1).map_or(usize::MAX, |next| next.at);
            begun.push(span);
            while let Some(&top) = begun.last() {
                self.extend(top, until);
                if top.samples.end > until {
                    break;
                }
                begun.pop();
            }
        }
    }

    /// Makes one piece of each run of pieces that follow one another with nothing left out, and
    /// gives the old numbers of each new piece. `may_join` is given the first piece of a run, the
    /// next, and how many samples after the first that begins.
    #[cfg(feature = "miniseed")]
    pub fn join(&mut self, may_join: impl Fn(usize, usize, usize) -> bool) -> Vec<Range<usize>> {
        let (mut runs, mut spans) = (Vec::<Range<usize>>::new(), Vec::<Span>::new());
        for next in &self.spans {
            if let (Some(run), Some(last)) = (runs.last_mut(), spans.last_mut())
                && (next.piece, next.at, next.samples.start) == (run.end, last.samples.end, next.at)
                && may_join(run.start, next.piece, next.at - last.at)
            {
                (run.end, last.samples.end) = (next.piece + 1, next.samples.end);
            } else {
                spans.push(Span { piece: runs.len(), ..next.clone() });
                runs.push(next.piece..next.piece + 1);
            }
        }
        spans.shrink_to_fit();
        self.spans = spans;
        runs
    }

    /// The memory that it holds.
    #[cfg(feature = "miniseed")]
    pub fn bytes(&self) -> usize {
        size_of_val(&self.spans[..]) + size_of_val(&self.refused[..])
    }

    /// The pieces that hold samples of `run`, each with those samples.
    pub fn pieces(&self, run: Run) -> impl Iterator<Item = (usize, Run)> {
        let bounds = run.bounds();
        let first = self.spans.partition_point(|span| span.samples.end <= bounds.start);
        let near = self.spans[first..].iter().take_while(move |it| it.samples.start < bounds.end);
        near.filter_map(move |Span { samples, piece, at }| {
            let (_, inside) = run.within(samples.clone())?;
            Some((*piece, Run { start: inside.start + samples.start - at, ..inside }))
        })
    }

    /// Fills `out`, whose dimension number `axis` is `run`. `read` is given the number of a piece,
    /// the samples wanted of it, and where they go.
    pub fn read(
        &self,
        run: Run,
        axis: usize,
        out: &mut Target<'_>,
        context: &ReadContext<'_>,
        mut read: impl FnMut(usize, Run, &mut Target<'_>) -> Result,
    ) -> Result {
        let bounds = run.bounds();
        let refused = &self.refused[self.refused.partition_point(|it| it.end <= bounds.start)..];
        let mut near = refused.iter().take_while(|samples| samples.start < bounds.end);
        if let Some(samples) = near.find(|&samples| run.within(samples.clone()).is_some()) {
            bail!(
                Conflict,
                "time={samples:?} was recorded twice; keep the first or the last overlap"
            );
        }

        let first = self.spans.partition_point(|span| span.samples.end <= bounds.start);
        let mut reached = first.checked_sub(1).map_or(0, |before| self.spans[before].samples.end);
        let mut spans = self.spans[first..].iter();
        while reached < bounds.end {
            let span = spans.next();
            let gap = reached..span.map_or(bounds.end, |span| span.samples.start);
            if let Some((place, _)) = run.within(gap.clone()) {
                context.fill_gap(Time::NAME, gap, &mut out.part_along(axis, place))?;
            }
            let Some(Span { samples, piece, at }) = span else { break };
            if let Some((place, inside)) = run.within(samples.clone()) {
                let inside = Run { start: inside.start + samples.start - at, ..inside };
                read(*piece, inside, &mut out.part_along(axis, place))?;
            }
            reached = samples.end;
        }
        Ok(())
    }
}
