//! Walks a file's segments, each of which changes the list of objects and adds samples.

use super::scales::is_of_scale;
use super::types::{Property, SampleType, text};
use crate::error::{Result, bail, ensure};
use crate::formats::fields::{Fields, bytes_at};
use crate::io::file::OpenFile;
use foldhash::HashMap;
use std::collections::BTreeMap;

pub const TAG: &[u8] = b"TDSm";
const LEAD_IN: u64 = 28;
/// No writer states a longer one.
const LONGEST_SEGMENT: u64 = 1 << 48;

// The flags of a segment.
const HAS_OBJECTS: u64 = 1 << 1;
const NEW_LIST: u64 = 1 << 2;
const HAS_SAMPLES: u64 = 1 << 3;
const INTERLEAVED: u64 = 1 << 5;
const BIG_ENDIAN: u64 = 1 << 6;

/// The properties that place a waveform's samples in time.
pub const INCREMENT: &str = "wf_increment";
pub const START_TIME: &str = "wf_start_time";
pub const START_OFFSET: &str = "wf_start_offset";

/// The file itself, a group or a channel.
#[derive(Default)]
pub struct Object {
    pub path: String,
    pub properties: BTreeMap<String, Property>,
    /// `None` until it has been given samples.
    pub share: Option<Share>,
    /// Whether later samples came with an increment of their own.
    pub changes_rate: bool,
    /// Whether later samples came with a start of their own.
    pub changes_start: bool,
    /// Whether later samples came with a scale of their own.
    pub changes_scale: bool,
    /// Its place in the current list of objects.
    listed: Option<usize>,
}

/// What a channel has in each chunk of a segment.
#[derive(Clone, Copy)]
pub struct Share {
    pub sample: SampleType,
    pub count: u64,
    pub bytes: u64,
}

/// The samples of one segment: chunks of one layout, one after another.
pub struct Segment<'a> {
    pub start: u64,
    pub len: u64,
    pub big_endian: bool,
    pub interleaved: bool,
    /// Whether its writer stopped before recording its length.
    pub unfinished: bool,
    /// Where the file ends, if that is inside the segment.
    pub cut: Option<u64>,
    /// The channels in a chunk, by their numbers among the objects.
    pub channels: &'a [(usize, Share)],
}

#[derive(Default)]
struct Catalogue {
    objects: Vec<Object>,
    numbers: HashMap<String, usize>,
    /// The numbers of the listed objects.
    list: Vec<usize>,
    /// Those that have samples, by their places in the list.
    recording: BTreeMap<usize, (usize, Share)>,
}

/// Calls `visit` with each segment that has samples, and returns the objects as they end up.
pub fn walk(file: &OpenFile, mut visit: impl FnMut(Segment<'_>) -> Result) -> Result<Vec<Object>> {
    let (mut catalogue, mut channels, mut at) = (Catalogue::default(), None, 0);
    while at == 0 || at < file.len() {
        let headless = |start, unfinished: bool| Segment {
            start,
            len: file.len() - start,
            big_endian: false,
            interleaved: false,
            unfinished,
            cut: (!unfinished).then(|| file.len()),
            channels: &[],
        };
        if at > 0 && file.len() - at < LEAD_IN {
            visit(headless(at, false))?;
            break;
        }
        let lead_in = bytes_at(file, at, LEAD_IN)?;
        let mut fields = Fields::little_endian(&lead_in);
        ensure!(fields.take(4)? == TAG, Format, "there is no TDMS segment at byte {at}");
        let flags = fields.uint(4)?;
        let has = |flag| flags & flag != 0;
        fields.big_endian = has(BIG_ENDIAN);
        let (stated, header_len) = (fields.skip(4)?.uint(8)?, fields.uint(8)?);
        let (body, unfinished) = (at + LEAD_IN, stated == u64::MAX);
        let held = file.len() - body;
        let len = if unfinished { held } else { stated };
        // The file ends inside this header, which takes nothing from the segments before it.
        if header_len > held && len >= held && at > 0 {
            visit(headless(body, unfinished))?;
            break;
        }
        ensure!(
            header_len <= len.min(held) && len <= held.max(LONGEST_SEGMENT),
            Format,
            "the segment at byte {at} is cut short: {held} bytes of {}",
            len.max(header_len)
        );
        let cut = (len > held).then(|| file.len());
        if has(HAS_OBJECTS) {
            let header = bytes_at(file, body, header_len)?;
            catalogue.update(Fields { rest: &header, ..fields }, has(NEW_LIST))?;
            channels = None;
        }
        if has(HAS_SAMPLES) && (len > header_len || unfinished) {
            let channels: &Vec<_> =
                channels.get_or_insert_with(|| catalogue.recording.values().copied().collect());
            let (start, len) = (body + header_len, len - header_len);
            // This also bounds the work on a segment by its length.
            ensure!(
                unfinished || (1..=len).contains(&(channels.len() as u64)),
                Format,
                "the {len} bytes of samples at byte {start} do not suit {} channels",
                channels.len()
            );
            if cut.is_some() {
                // A damaged length would make samples of the segments that follow.
                let next = channels.iter().fold(start, |end, it| end.saturating_add(it.1.bytes));
                let is_last = !bytes_at(file, next, 4).is_ok_and(|tag| *tag == *TAG);
                ensure!(is_last, Format, "the length of the segment at byte {at} is damaged");
            }
            let (big_endian, interleaved) = (has(BIG_ENDIAN), has(INTERLEAVED));
            visit(Segment { start, len, big_endian, interleaved, unfinished, cut, channels })?;
        } else if cut.is_some() {
            visit(headless(body, false))?;
        }
        at = body + len;
    }
    Ok(catalogue.objects)
}

impl Catalogue {
    fn update(&mut self, mut fields: Fields<'_>, new_list: bool) -> Result {
        if new_list {
            self.list.drain(..).for_each(|number| self.objects[number].listed = None);
            self.recording.clear();
        }
        for _ in 0..fields.uint(4)? {
            let number = *self.numbers.entry(text(&mut fields)?).or_insert_with_key(|path| {
                self.objects.push(Object { path: path.clone(), ..Object::default() });
                self.objects.len() - 1
            });
            let object = &mut self.objects[number];
            let had_samples = object.share.is_some_and(|share| share.bytes > 0);
            let share = object.update_share(&mut fields)?.filter(|share| share.bytes > 0);
            let place = *object.listed.get_or_insert_with(|| {
                self.list.push(number);
                self.list.len() - 1
            });
            match share {
                Some(share) => self.recording.insert(place, (number, share)),
                None => self.recording.remove(&place),
            };
            for _ in 0..fields.uint(4)? {
                let (name, value) = (text(&mut fields)?, Property::parse(&mut fields)?);
                // A new value that comes with no samples is a correction, and holds for them all.
                let changes = had_samples
                    && share.is_some()
                    && object.properties.get(&name).is_some_and(|old| *old != value);
                object.changes_rate |= changes && name == INCREMENT;
                object.changes_start |= changes && (name == START_TIME || name == START_OFFSET);
                object.changes_scale |= changes && is_of_scale(&name);
                object.properties.insert(name, value);
            }
        }
        Ok(())
    }
}

impl Object {
    /// What it has in each chunk of this segment.
    fn update_share(&mut self, fields: &mut Fields<'_>) -> Result<Option<Share>> {
        let path = &self.path;
        match fields.uint(4)? {
            0xffff_ffff => return Ok(None),
            0 => {
                ensure!(self.share.is_some(), Format, "{path} repeats a layout that it never had");
                return Ok(self.share);
            }
            0x1269 | 0x126a | 0x1369 | 0x6912_0000 | 0x6913_0000 => {
                bail!(Unsupported, "{path} holds DAQmx raw data, which is not supported")
            }
            _ => {}
        }
        let sample = SampleType::parse(fields)?;
        let (rank, count) = (fields.uint(4)?, fields.uint(8)?);
        ensure!(rank == 1 || count == 0, Format, "{path} has samples of {rank} dimensions");
        let bytes = match sample.size() {
            Some(size) => count.saturating_mul(size as u64),
            None if sample == SampleType::Text => fields.uint(8)?,
            // Readers take them for 10 bytes or 16, and the other channels' places depend on it.
            None => bail!(Unsupported, "{path} holds extended floats, which are not supported"),
        };
        let steady = self.share.is_none_or(|share| share.sample == sample);
        ensure!(steady, Format, "{path} changes the type of its samples");
        self.share = Some(Share { sample, count, bytes });
        Ok(self.share)
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        match self.properties.get(name)? {
            Property::Value(value) => value.as_f64(),
            Property::Instant(_) => None,
        }
    }
}
