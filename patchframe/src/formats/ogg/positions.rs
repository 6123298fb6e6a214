//! Where each page lies among the samples, which are counted from the first that is decoded.
//!
//! Pages state their positions, but those of a stream that has been through another container, or a
//! filter, are time stamps and not counts. So the packets are counted.

use super::{FULL_SEGMENT, Page, for_each_packet, pages};
use crate::codec::scratch::Spare;
use crate::error::{Result, ensure};
use crate::io::file::OpenFile;
use crate::source::indexes::IndexPage;
use std::ops::{ControlFlow, Range};

/// Only one page in so many is kept. The others are soon found from there.
const MARK_PAGES: usize = 16;
/// The most samples that a packet of any codec gives.
const LONGEST_PACKET: i64 = 5760;
/// After a damaged page, so many sound ones cannot be counted: the first may end a packet of the
/// damaged one, and the second one that overlaps it.
const DOUBTED_PAGES: u8 = 2;

pub struct Positions {
    /// The bytes of the pages of sound.
    sound: Range<u64>,
    /// Some of the pages that hold a whole packet, at their true positions.
    marks: Vec<Page>,
    /// From the page at each byte on, what must be added to a stated position.
    shifts: Vec<(u64, i64)>,
}

/// Which of the decoded samples are the recording.
pub struct Extent {
    /// The stated position of the first. A piece of a broadcast starts late, and a piece that was cut
    /// out of a file may start before zero.
    pub origin: i64,
    pub end: i64,
}

impl IndexPage for Positions {
    fn bytes(&self) -> usize {
        self.marks.bytes() + self.shifts.bytes()
    }
}

impl Positions {
    /// `samples_in` is given the beginning of each packet in turn, and gives `None` for a bad one.
    pub fn count(
        file: &OpenFile,
        audio: &[Page],
        mut samples_in: impl FnMut(&[u8]) -> Option<i64>,
    ) -> Result<(Self, Extent)> {
        let (mut marks, mut shifts) = (Vec::new(), Vec::<(u64, i64)>::new());
        let (mut scratch, mut extent) = (Spare::take(), Extent { origin: 0, end: 0 });
        let (mut position, mut doubted, mut begun) = (0, 0, Some(0));
        for page in audio {
            let segments = page.segments(file, &mut scratch)?;
            let (mut counted, mut is_inside) = (segments.as_ref().map(|_| 0), page.continues);
            for segment in segments.into_iter().flatten() {
                begun = if is_inside { begun } else { samples_in(segment) };
                is_inside = segment.len() == usize::from(FULL_SEGMENT);
                if !is_inside {
                    counted = counted.zip(begun).map(|(sum, samples)| sum + samples);
                }
            }
            doubted = if counted.is_none() { DOUBTED_PAGES + 1 } else { doubted };
            if page.packets == 0 {
                continue;
            }
            let (stated, before) = (page.granule, position);
            let shift = shifts.last().map(|last| last.1);
            let damaged = "the positions of the Ogg pages are damaged";
            ensure!(stated.unsigned_abs() < 1 << 60, Format, "{damaged}");
            position = match (counted.filter(|_| doubted == 0), shift) {
                (Some(counted), _) => before + counted,
                (None, Some(shift)) => stated + shift,
                (None, None) => return Err(page.damage()),
            };
            let most = i64::from(page.packets) * LONGEST_PACKET;
            ensure!((0..=most).contains(&(position - before)), Format, "{damaged}");
            doubted = doubted.saturating_sub(1);

            if shift.is_none() {
                // If the first page is also the last, it is the last samples that are dropped.
                extent.origin = (stated - position).max(if page.is_last { 0 } else { i64::MIN });
            }
            // The last page ends early by what it states, counted from the first page or the one before.
            let ends = [Some(stated - extent.origin), shift.map(|shift| stated + shift)];
            let early = ends.into_iter().flatten().filter(|&end| page.is_last && end >= before);
            extent.end = early.fold(position, i64::min);
            if shift != Some(position - stated) {
                shifts.push((page.at, position - stated));
            }
            if page.packets > u8::from(page.continues) {
                marks.push(Page { granule: position, ..*page });
            }
        }
        let mut marks: Vec<_> = marks.into_iter().step_by(MARK_PAGES).collect();
        marks.shrink_to_fit();
        let sound =
            audio.first().zip(audio.last()).map_or(0..0, |(first, last)| first.at..last.end());
        Ok((Self { sound, marks, shifts }, extent))
    }

    /// The bytes of whole pages that are enough for [`decode`](Self::decode).
    pub fn place(&self, samples: Range<i64>) -> Range<u64> {
        let [first, last] = [samples.start, samples.end]
            .map(|sample| self.marks.partition_point(|page| page.granule <= sample));
        let start = self.marks[..first].last().map_or(self.sound.start, |page| page.at);
        start..self.marks.get(last).map_or(self.sound.end, Page::end)
    }

    fn pages(&self, file: &OpenFile, place: Range<u64>) -> Result<Vec<Page>> {
        let (mut pages, mut position) = (pages(file, place)?, 0);
        for page in &mut pages {
            let shifts = &self.shifts[..self.shifts.partition_point(|shift| shift.0 <= page.at)];
            if let Some((_, shift)) = shifts.last().filter(|_| page.packets > 0) {
                position = page.granule.saturating_add(*shift);
            }
            page.granule = position;
        }
        Ok(pages)
    }

    /// Hands `decode` packets until it has reached the end of `samples`, by the position that it returns.
    ///
    /// The first is the stream's first, or else one that ends by the start of `samples`. That one
    /// comes with the position at which it ends.
    pub fn decode(
        &self,
        file: &OpenFile,
        samples: Range<i64>,
        mut decode: impl FnMut(&[u8], Option<i64>) -> Result<i64>,
    ) -> Result {
        let audio = self.pages(file, self.place(samples.clone()))?;
        let before = &audio[..audio.partition_point(|page| page.granule <= samples.start)];
        let lead = before.iter().rposition(|page| page.packets > 0);
        let begins_it = |(at, page): (usize, &Page)| {
            !page.continues || page.packets > u8::from(Some(at) == lead)
        };
        let first = lead.and_then(|lead| before[..=lead].iter().enumerate().rposition(begins_it));
        let (first, mut at) = (first.unwrap_or(0), 0);
        for_each_packet(file, &audio[first..], |packet, page, ends_page| {
            let Page { granule: due, is_last, .. } = audio[first + page];
            let page = Some(first + page);
            if page < lead || (page == lead && !ends_page) {
                return Ok(ControlFlow::Continue(()));
            }
            at = decode(packet, (page == lead).then_some(due))?;
            let agrees = !ends_page || at == due || is_last;
            ensure!(agrees, Format, "an Ogg page ends at sample {at}, not {due}");
            Ok(if at >= samples.end { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        ensure!(at >= samples.end, Format, "the Ogg stream holds less than it declares");
        Ok(())
    }
}
