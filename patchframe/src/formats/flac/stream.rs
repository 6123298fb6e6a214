//! A FLAC file's metadata, and the search for the frame that holds a sample.
//!
//! Every frame says which samples it holds, so a few probes find one with no index or seek table.

use super::bits::Bits;
use super::frame::{Fault, Header, LONGEST_HEADER};
use crate::codec::scratch::Spare;
use crate::error::{Result, bail, ensure};
use crate::formats::audio::id3_len;
use crate::io::file::OpenFile;
use std::ops::Range;

pub const MAGIC: &[u8] = b"fLaC";

/// How much is fetched at a time in the search for a header.
const PROBE_BYTES: u64 = 8 << 10;
/// A header, one constant subframe and a checksum.
const SHORTEST_FRAME: u64 = 10;
/// The largest frame size that a stream can declare.
const LONGEST_FRAME: u64 = 1 << 24;
/// How many damaged frames one search may decode, which bounds the time that it takes.
const MOST_FALSE_STARTS: usize = 16;

#[derive(Clone)]
pub struct Stream {
    pub channels: usize,
    pub rate: u32,
    pub bits: u32,
    pub samples: u64,
    /// The samples in each frame but the last, if frames are numbered and not samples.
    pub fixed_block: Option<u64>,
    /// The number of the first sample, which is not zero in a piece of a broadcast.
    pub origin: u64,
    /// The bytes after the last sound frame, if the samples had to be counted.
    pub spare_bytes: u64,
    first_frame: u64,
}

impl Stream {
    pub fn read(file: &OpenFile) -> Result<Self> {
        let mut scratch = Vec::new();
        let start = id3_len(file.bytes(0..file.len().min(10), &mut scratch)?);
        let head = file.bytes(start..start + 26, &mut scratch)?;
        ensure!(head.starts_with(MAGIC) && head[4] & 127 == 0, Format, "this is not a FLAC file");
        let mut fields = Bits::new(head, 8);
        let [smallest, largest, _frame_sizes, rate, channels, bits, samples] =
            [16, 16, 48, 20, 3, 5, 36].map(|width| fields.unsigned(width));

        let (mut first_frame, mut last) = (start + 4, false);
        while !last {
            let mut block = Bits::new(file.bytes(first_frame..first_frame + 4, &mut scratch)?, 0);
            last = block.unsigned(8) >= 128;
            first_frame += 4 + block.unsigned(24);
        }
        let room = file.len().saturating_sub(first_frame) / SHORTEST_FRAME * largest;
        ensure!(samples <= room, Format, "the file is too short for its {samples} samples");
        let mut stream = Self {
            channels: channels as usize + 1,
            rate: rate as u32,
            bits: bits as u32 + 1,
            samples,
            fixed_block: (smallest == largest).then_some(largest),
            origin: 0,
            spare_bytes: 0,
            first_frame,
        };
        // An encoder that writes to a pipe cannot go back to fill in the count.
        if samples == 0 {
            let first = Decoder::new(&stream, file).next_header(first_frame..file.len())?;
            let mut end = first_frame;
            if let Some((_, first)) = first {
                stream.origin = first.samples.start;
                (end, stream.samples) = Decoder::new(&stream, file).last_frame_end()?;
                ensure!(stream.samples <= room, Format, "the frames are numbered wrongly");
            }
            stream.spare_bytes = file.len().abs_diff(end);
        }
        Ok(stream)
    }

    /// Where `samples` lie in a file of `len` bytes if it is evenly compressed, with some frames
    /// to spare.
    pub fn likely_bytes(&self, samples: Range<usize>, len: u64) -> Range<u64> {
        let rate = len.saturating_sub(self.first_frame) as f64 / self.samples as f64;
        let at = |sample: u64| self.first_frame + (sample as f64 * rate) as u64;
        let spare = 4 * self.fixed_block.unwrap_or(4096);
        at((samples.start as u64).saturating_sub(spare))..at(samples.end as u64 + spare)
    }
}

/// Decodes the frames of one read.
pub struct Decoder<'a> {
    stream: &'a Stream,
    file: &'a OpenFile,
    /// The byte and the sample that follow the frame last decoded.
    next: (u64, u64),
    scratch: Spare,
    planes: Vec<i64>,
}

impl<'a> Decoder<'a> {
    pub fn new(stream: &'a Stream, file: &'a OpenFile) -> Self {
        Self {
            stream,
            file,
            next: (stream.first_frame, 0),
            scratch: Spare::take(),
            planes: Vec::new(),
        }
    }

    /// The frame that holds `sample`: its range, and its channels one after another.
    pub fn frame_with(&mut self, sample: u64) -> Result<(Range<u64>, &[i64])> {
        if sample < self.next.1 {
            self.next = (self.stream.first_frame, 0);
        }
        if let Some((at, header)) = self.search(sample)?
            && self.decode(at, &header)?
        {
            return Ok((header.samples, &self.planes));
        }
        // Compressed data can look like a header and mislead the search, so every one is tried.
        let (mut from, mut false_starts) = (self.next.0, 0);
        while false_starts < MOST_FALSE_STARTS
            && let Some((at, header)) = self.next_header(from..self.file.len())?
        {
            if header.samples.contains(&sample) {
                if self.decode(at, &header)? {
                    return Ok((header.samples, &self.planes));
                }
                false_starts += 1;
            }
            from = at + 1;
        }
        bail!(Format, "the FLAC frame with sample {sample} is damaged, or the file is cut short")
    }

    /// Narrows the bytes in which the frame may begin, guessing from the mean rate of compression.
    fn search(&mut self, sample: u64) -> Result<Option<(u64, Header)>> {
        let (mut low, mut high) = (self.next, (self.file.len(), self.stream.samples));
        let block = self.stream.fixed_block.unwrap_or(4096);
        for probe in 0.. {
            if low.0 >= high.0 {
                break;
            }
            // One block early, since the search for a header runs forward.
            let ahead = sample.saturating_sub(low.1 + block);
            let share = match probe % 4 {
                // Guesses can close in slowly where the rate varies, which halving cannot.
                3 if ahead > 0 => 0.5,
                _ => ahead as f64 / (high.1 - low.1) as f64,
            };
            let guess = (low.0 + (share * (high.0 - low.0) as f64) as u64).min(high.0 - 1);
            match self.next_header(guess..high.0)? {
                Some((at, header)) if header.samples.contains(&sample) => {
                    return Ok(Some((at, header)));
                }
                Some((at, header)) if header.samples.end <= sample => {
                    low = (at + 1, header.samples.end);
                }
                Some((_, header)) => high = (guess, header.samples.start),
                None => high.0 = guess,
            }
        }
        Ok(None)
    }

    /// The first header that begins in `range`.
    fn next_header(&mut self, range: Range<u64>) -> Result<Option<(u64, Header)>> {
        for from in range.clone().step_by(PROBE_BYTES as usize) {
            let to = range.end.min(from + PROBE_BYTES);
            let end = self.file.len().min(to + LONGEST_HEADER as u64);
            let bytes = self.file.bytes(from..end, &mut self.scratch)?;
            let found = memchr::memchr_iter(0xFF, &bytes[..(to - from) as usize])
                .find_map(|at| Some((from + at as u64, Header::parse(&bytes[at..], self.stream)?)));
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// Whether the frame at `at` is whole and sound. If so, it is now in `planes`.
    fn decode(&mut self, at: u64, header: &Header) -> Result<bool> {
        self.planes.resize(header.count() * self.stream.channels, 0);
        // A frame does not give its size, but is rarely larger than its samples uncompressed.
        let mut size = self.planes.len() as u64 * u64::from(self.stream.bits + 1) / 8 + 64;
        loop {
            let end = self.file.len().min(at + size);
            let bytes = self.file.bytes(at..end, &mut self.scratch)?;
            match header.decode(bytes, self.stream.bits, &mut self.planes) {
                Ok(len) => {
                    self.next = (at + len as u64, header.samples.end);
                    return Ok(true);
                }
                Err(Fault::Incomplete) if end < self.file.len() && size < LONGEST_FRAME => {
                    size *= 4
                }
                Err(_) => return Ok(false),
            }
        }
    }

    /// The byte and the sample that follow the last sound frame.
    fn last_frame_end(&mut self) -> Result<(u64, u64)> {
        let (mut end, mut false_starts) = (self.file.len(), 0);
        while end > self.stream.first_frame {
            let start = end.saturating_sub(PROBE_BYTES).max(self.stream.first_frame);
            let (mut from, mut headers) = (start, Vec::new());
            while let Some((at, header)) = self.next_header(from..end)? {
                from = at + 1;
                headers.push((at, header));
            }
            for (at, header) in headers.iter().rev() {
                if self.decode(*at, header)? {
                    return Ok(self.next);
                }
                false_starts += 1;
                ensure!(false_starts < MOST_FALSE_STARTS, Format, "the last frames are damaged");
            }
            end = start;
        }
        bail!(Format, "the FLAC file has no sound frame")
    }
}
