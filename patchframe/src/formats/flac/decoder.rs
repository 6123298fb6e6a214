//! The search for the frame that holds a sample.
//!
//! Every frame says which samples it holds, so a few probes find one with no index or seek table.

use super::frame::{Fault, Header, LONGEST_HEADER};
use super::stream::Stream;
use crate::codec::scratch::Spare;
use crate::error::{Result, bail};
use crate::io::file::OpenFile;
use std::ops::Range;

/// How much is fetched at a time in the search for a header.
const PROBE_BYTES: u64 = 8 << 10;
/// While frames are decoded one after another, what is fetched doubles up to this.
const MOST_AHEAD_BYTES: u64 = 128 << 10;
/// The largest frame size that a stream can declare.
const LONGEST_FRAME: u64 = 1 << 24;
/// How many damaged frames one search may decode, which bounds the time that it takes.
const MOST_FALSE_STARTS: usize = 16;

/// Decodes the frames of one read.
pub struct Decoder<'a> {
    stream: &'a Stream,
    file: &'a OpenFile,
    /// The byte and the sample that follow the frame last decoded.
    pub next: (u64, u64),
    window: Window,
    planes: Vec<i64>,
}

/// The bytes that were fetched last. Neither a header nor a frame says how many it needs, so reads
/// overlap.
struct Window {
    held: Range<u64>,
    bytes: Spare,
}

impl Window {
    fn get<'a>(&'a mut self, file: &'a OpenFile, range: Range<u64>) -> Result<&'a [u8]> {
        if !file.is_local() {
            return file.bytes(range, &mut self.bytes);
        }
        let Range { start, end } = self.held;
        if range.start < start || range.end > end {
            let goes_on = (start..end).contains(&range.start);
            let ahead = if goes_on { MOST_AHEAD_BYTES.min(2 * (end - start)) } else { 0 };
            let wanted = range.start..range.end.max(file.len().min(range.start + ahead));
            self.held = 0..0;
            file.bytes(wanted.clone(), &mut self.bytes)?;
            self.held = wanted;
        }
        let first = self.held.start;
        Ok(&self.bytes[(range.start - first) as usize..(range.end - first) as usize])
    }
}

impl<'a> Decoder<'a> {
    pub fn new(stream: &'a Stream, file: &'a OpenFile) -> Self {
        Self {
            stream,
            file,
            next: (stream.first_frame, 0),
            window: Window { held: 0..0, bytes: Spare::take() },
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
    pub fn next_header(&mut self, range: Range<u64>) -> Result<Option<(u64, Header)>> {
        for from in range.clone().step_by(PROBE_BYTES as usize) {
            let to = range.end.min(from + PROBE_BYTES);
            let end = self.file.len().min(to + LONGEST_HEADER as u64);
            let bytes = self.window.get(self.file, from..end)?;
            let found = memchr::memchr_iter(0xFF, &bytes[..(to - from) as usize])
                .find_map(|at| Some((from + at as u64, Header::parse(&bytes[at..], self.stream)?)));
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// Whether the frame at `at` is whole and sound. If so, it is now in `planes`.
    pub fn decode(&mut self, at: u64, header: &Header) -> Result<bool> {
        self.planes.resize(header.count() * self.stream.channels, 0);
        // A frame does not give its size, but is rarely larger than its samples uncompressed.
        let mut size = self.planes.len() as u64 * u64::from(self.stream.bits + 1) / 8 + 64;
        loop {
            let end = self.file.len().min(at + size);
            let bytes = self.window.get(self.file, at..end)?;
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

    /// The first byte at which a sound frame repeats the numbers of those before it.
    pub fn first_repeat(&mut self) -> Result<Option<u64>> {
        let (mut from, mut due, mut false_starts) = (self.stream.first_frame, 0, 0);
        while false_starts < MOST_FALSE_STARTS
            && let Some((at, header)) = self.next_header(from..self.file.len())?
        {
            from = at + 1;
            if header.samples.start != due && !self.decode(at, &header)? {
                false_starts += 1;
            } else if header.samples.start < due {
                return Ok(Some(at));
            } else {
                due = header.samples.end;
            }
        }
        Ok(None)
    }

    /// The byte and the sample that follow the last sound frame, if one is near the end.
    pub fn last_frame_end(&mut self) -> Result<Option<(u64, u64)>> {
        let (mut end, mut false_starts) = (self.file.len(), 0);
        while end > self.stream.first_frame {
            let start = end.saturating_sub(PROBE_BYTES).max(self.stream.first_frame);
            let (mut from, mut headers) = (start, Vec::new());
            while let Some((at, header)) = self.next_header(from..end)? {
                from = at + 1;
                headers.push((at, header));
            }
            for (at, header) in headers.iter().rev() {
                // Most files end as they declare, and then nothing need be decoded.
                if header.samples.end == self.stream.declared_samples {
                    return Ok(Some((self.file.len(), header.samples.end)));
                }
                if self.decode(*at, header)? {
                    return Ok(Some(self.next));
                }
                false_starts += 1;
                if false_starts == MOST_FALSE_STARTS {
                    return Ok(None);
                }
            }
            end = start;
        }
        Ok(None)
    }
}
