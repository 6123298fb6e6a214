//! Finds an MP3 file's frames, and which of their samples are the recording.

use crate::codec::scratch::Spare;
use crate::error::{Result, bail, ensure};
use crate::formats::audio::id3_len;
use crate::io::file::OpenFile;
use std::ops::Range;

const SHORTEST_FRAME: u64 = 24;
/// The longest frame and the header after it, with room to spare.
const LOOKAHEAD: usize = 2048;
const WINDOW_BYTES: u64 = 256 << 10;
/// Only every so many frames have their place kept. The others are soon found from there.
const MARK_FRAMES: usize = 64;
/// The samples by which every decoder's output is late.
const DECODER_DELAY: usize = 529;

/// By their codes, for MPEG 2 and for MPEG 1. Zero is a free rate, which is not supported.
const KILOBITS: [[u32; 15]; 2] = [
    [0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160],
    [0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320],
];

#[derive(Clone, Copy)]
pub struct Header {
    pub rate: u32,
    pub channels: usize,
    mpeg_1: bool,
    len: usize,
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let [0xFF, kind, rates, mode, ..] = *bytes else { return None };
        let slowdown = match kind & 0xFE {
            0xFA => 1,
            0xF2 => 2,
            0xE2 => 4,
            _ => return None,
        };
        let mpeg_1 = slowdown == 1;
        let rate = [44_100, 48_000, 32_000].get(usize::from(rates >> 2 & 3))? / slowdown;
        let kilobits = KILOBITS[usize::from(mpeg_1)].get(usize::from(rates >> 4))?;
        let len =
            if mpeg_1 { 144_000 } else { 72_000 } * kilobits / rate + u32::from(rates >> 1 & 1);
        let channels = if mode >> 6 == 3 { 1 } else { 2 };
        let header = Self { rate, channels, mpeg_1, len: len as usize };
        (*kilobits > 0).then_some(header)
    }

    /// The header that `bytes` begin with, if another like it follows. One alone may be chance.
    pub fn confirmed(bytes: &[u8]) -> Option<Self> {
        let header = Self::parse(bytes)?;
        Self::parse(bytes.get(header.len..)?)?.continues(&header).then_some(header)
    }

    pub fn continues(&self, first: &Self) -> bool {
        (self.rate, self.channels) == (first.rate, first.channels)
    }

    pub fn samples(&self) -> usize {
        if self.mpeg_1 { 1152 } else { 576 }
    }

    /// How many bytes before the frame its data may begin.
    pub fn reservoir(&self) -> usize {
        if self.mpeg_1 { 511 } else { 255 }
    }

    fn side_information(&self) -> usize {
        [[9, 17], [17, 32]][usize::from(self.mpeg_1)][self.channels - 1]
    }

    /// The least data in a frame of `len` bytes, after the header, a checksum and the side information.
    pub fn data_bytes(&self, len: u16) -> usize {
        usize::from(len).saturating_sub(6 + self.side_information()).max(1)
    }
}

/// What an encoder records in a first frame that holds no sound.
#[derive(Default)]
struct Summary {
    frames: Option<u64>,
    /// The samples that it added at the start and at the end.
    added: Option<(usize, usize)>,
}

impl Summary {
    fn parse(header: &Header, frame: &[u8]) -> Option<Self> {
        if frame.get(36..40) == Some(b"VBRI") {
            return Some(Self::default());
        }
        let tag = frame.get(4 + header.side_information()..)?;
        let [b"Xing" | b"Info", flags, count] = tag.as_chunks::<4>().0.first_chunk()?.each_ref()
        else {
            return None;
        };
        let frames =
            Some(u32::from_be_bytes(*count).into()).filter(|&n| n > 0 && flags[3] & 1 == 1);
        let fields = [4, 4, 100, 4].iter().enumerate().filter(|(bit, _)| flags[3] >> bit & 1 == 1);
        let added = match tag.get(8 + fields.map(|(_, size)| size).sum::<usize>()..) {
            Some(encoder) if encoder.len() >= 24 && encoder[0] != 0 => {
                let [a, b, c] = [21, 22, 23].map(|at| usize::from(encoder[at]));
                (a << 4 | b >> 4, (b & 15) << 8 | c)
            }
            _ => (0, 0),
        };
        Some(Self { frames, added: Some(added) })
    }
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub at: u64,
    pub len: u16,
}

pub struct Stream {
    pub first: Header,
    /// Fewer than `samples` needs, if the file lacks some that it declares.
    pub frames: usize,
    /// The most frames before one that may hold its data.
    pub carriers: usize,
    /// The decoded samples before the recording.
    pub delay: usize,
    pub samples: u64,
    pub oddity: Option<String>,
}

impl Stream {
    /// Also gives the marks, from which [`find`](Self::find) finds any frame.
    pub fn read(file: &OpenFile) -> Result<(Self, Vec<u64>)> {
        let (first, mut frames) = walk(file, 0..file.len(), None)?;
        let end = frames.last().map_or(0, |last| last.at + u64::from(last.len));
        let is_cut = file.bytes(end..file.len().min(end + 1), &mut Vec::new())? == [0xFF];
        let Frame { at, len } = frames[0];
        let summary = Summary::parse(&first, file.bytes(at..at + u64::from(len), &mut Vec::new())?);
        if summary.is_some() {
            frames.remove(0);
        }
        let Summary { frames: declared, added } = summary.unwrap_or_default();
        let held = frames.len() as u64;
        let count = held.max(declared.unwrap_or(0));
        let room = file.len() / SHORTEST_FRAME;
        ensure!(count <= room, Format, "the file is too short for its {count} MP3 frames");

        let gap = frames.windows(2).position(|it| it[0].at + u64::from(it[0].len) != it[1].at);
        let oddity = match (declared, gap) {
            (Some(declared), _) if declared != held => {
                Some(format!("the header declares {declared} MP3 frames, but {held} are held"))
            }
            (None, Some(gap)) => Some(format!("bytes that are not sound follow MP3 frame {gap}")),
            (None, None) if is_cut => Some("the file ends inside an MP3 frame".into()),
            _ => None,
        };
        // Frames were lost there, so those after it would be read too early.
        if let Some(gap) = gap.filter(|_| held < count) {
            frames.truncate(gap + 1);
        }
        let (delay, padding) = added.map_or((0, 0), |(before, after)| {
            (before + DECODER_DELAY, after.saturating_sub(DECODER_DELAY))
        });
        let samples = (count * first.samples() as u64).saturating_sub((delay + padding) as u64);
        let least = frames.iter().map(|frame| first.data_bytes(frame.len)).min().unwrap_or(1);
        let marks = frames.iter().step_by(MARK_FRAMES).map(|frame| frame.at).collect();
        let (frames, carriers) = (frames.len(), first.reservoir().div_ceil(least));
        Ok((Self { first, frames, carriers, delay, samples, oddity }, marks))
    }

    /// The bytes that [`find`](Self::find) reads for the frames with these numbers.
    pub fn place(marks: &[u64], numbers: Range<usize>, file_len: u64) -> Range<u64> {
        let mark = |number: usize| marks.get(number).copied().unwrap_or(file_len);
        let end = mark(numbers.end.div_ceil(MARK_FRAMES)) + LOOKAHEAD as u64;
        mark(numbers.start / MARK_FRAMES)..end.min(file_len)
    }

    pub fn find(
        &self,
        file: &OpenFile,
        marks: &[u64],
        numbers: Range<usize>,
    ) -> Result<Vec<Frame>> {
        let place = Self::place(marks, numbers.clone(), file.len());
        let (_, frames) = walk(file, place, Some(self.first))?;
        let found = frames.into_iter().skip(numbers.start % MARK_FRAMES).take(numbers.len());
        ensure!(found.len() == numbers.len(), Changed, "an MP3 frame has moved");
        Ok(found.collect())
    }
}

/// The first header, and every whole frame in `place`. Tags and other bytes between frames are
/// passed over. If the `first` is known, `place` begins with a frame.
fn walk(
    file: &OpenFile,
    place: Range<u64>,
    mut first: Option<Header>,
) -> Result<(Header, Vec<Frame>)> {
    let (mut frames, mut scratch) = (Vec::new(), Spare::take());
    let (mut at, mut in_step) = (place.start, first.is_some());
    while at < place.end {
        let (start, end) = (at, place.end.min(at + WINDOW_BYTES));
        let window = file.bytes(start..end, &mut scratch)?;
        let stop = if end == place.end { end } else { end - LOOKAHEAD as u64 };
        while at < stop {
            let rest = &window[(at - start) as usize..];
            let expected = first.filter(|_| in_step);
            let header = Header::parse(rest)
                .filter(|header| expected.is_some_and(|first| header.continues(&first)))
                .or_else(|| Header::confirmed(rest))
                .filter(|header| header.len <= rest.len());
            in_step = header.is_some();
            let Some(header) = header else {
                at += id3_len(rest).max(1);
                continue;
            };
            let same = header.continues(first.get_or_insert(header));
            ensure!(same, Unsupported, "the sample rate or the channels change at byte {at}");
            frames.push(Frame { at, len: header.len as u16 });
            at += header.len as u64;
        }
    }
    match first {
        Some(first) => Ok((first, frames)),
        None => bail!(Format, "this is not an MP3 file (layers I and II are not supported)"),
    }
}
