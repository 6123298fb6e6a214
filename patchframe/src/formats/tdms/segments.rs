//! Walks a file's segments, each of which changes the list of objects and adds samples.

use super::types::{Property, SampleType, text};
use crate::error::{Result, bail, ensure};
use crate::formats::fields::{Fields, bytes_at};
use crate::source::file::OpenFile;
use foldhash::HashMap;
use std::collections::BTreeMap;

pub const TAG: &[u8] = b"TDSm";
const LEAD_IN: u64 = 28;

// The flags of a segment.
const HAS_OBJECTS: u64 = 1 << 1;
const NEW_LIST: u64 = 1 << 2;
const HAS_SAMPLES: u64 = 1 << 3;
const INTERLEAVED: u64 = 1 << 5;
const BIG_ENDIAN: u64 = 1 << 6;

/// The file itself, a group or a channel.
pub struct Object {
    pub path: String,
    pub properties: BTreeMap<String, Property>,
    /// `None` until it has been given samples.
    pub share: Option<Share>,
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
    /// The channels in a chunk, by their numbers among the objects.
    pub channels: &'a [(usize, Share)],
}

#[derive(Default)]
struct Catalogue {
    objects: Vec<Object>,
    numbers: HashMap<String, usize>,
    /// The listed objects, and whether each has samples.
    list: Vec<(usize, bool)>,
}

/// Calls `visit` with each segment that has samples, and returns the objects as they end up.
pub fn walk(file: &OpenFile, mut visit: impl FnMut(Segment<'_>) -> Result) -> Result<Vec<Object>> {
    let (mut catalogue, mut channels, mut at) = (Catalogue::default(), None, 0);
    while at == 0 || at < file.len() {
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
        ensure!(
            header_len <= len && len <= held,
            Format,
            "the segment at byte {at} is cut short: {held} bytes of {}",
            len.max(header_len)
        );
        if has(HAS_OBJECTS) {
            let header = bytes_at(file, body, header_len)?;
            catalogue.update(Fields { rest: &header, ..fields }, has(NEW_LIST))?;
            channels = None;
        }
        if has(HAS_SAMPLES) && (len > header_len || unfinished) {
            visit(Segment {
                start: body + header_len,
                len: len - header_len,
                big_endian: has(BIG_ENDIAN),
                interleaved: has(INTERLEAVED),
                unfinished,
                channels: channels.get_or_insert_with(|| catalogue.channels()),
            })?;
        }
        at = body + len;
    }
    Ok(catalogue.objects)
}

impl Catalogue {
    fn channels(&self) -> Vec<(usize, Share)> {
        let with_samples = self.list.iter().filter(|(_, has_samples)| *has_samples);
        let shares =
            with_samples.filter_map(|&(number, _)| Some((number, self.objects[number].share?)));
        shares.filter(|(_, share)| share.bytes > 0).collect()
    }

    fn update(&mut self, mut fields: Fields<'_>, new_list: bool) -> Result {
        if new_list {
            self.list.drain(..).for_each(|(number, _)| self.objects[number].listed = None);
        }
        for _ in 0..fields.uint(4)? {
            let number = *self.numbers.entry(text(&mut fields)?).or_insert_with_key(|path| {
                let (path, properties) = (path.clone(), BTreeMap::new());
                self.objects.push(Object { path, properties, share: None, listed: None });
                self.objects.len() - 1
            });
            let object = &mut self.objects[number];
            let has_samples = object.update_share(&mut fields)?;
            match object.listed {
                Some(place) => self.list[place].1 = has_samples,
                None => {
                    object.listed = Some(self.list.len());
                    self.list.push((number, has_samples));
                }
            }
            for _ in 0..fields.uint(4)? {
                object.properties.insert(text(&mut fields)?, Property::parse(&mut fields)?);
            }
        }
        Ok(())
    }
}

impl Object {
    /// Whether it has samples in this segment.
    fn update_share(&mut self, fields: &mut Fields<'_>) -> Result<bool> {
        let path = &self.path;
        match fields.uint(4)? {
            0xffff_ffff => return Ok(false),
            0 => {
                ensure!(self.share.is_some(), Format, "{path} repeats a layout that it never had");
                return Ok(true);
            }
            0x1269 | 0x126a | 0x1369 | 0x6912_0000 | 0x6913_0000 => {
                bail!(Unsupported, "{path} holds DAQmx raw data, which is not supported")
            }
            _ => {}
        }
        let sample = SampleType::parse(fields)?;
        let count = fields.skip(4)?.uint(8)?;
        let bytes = match sample.size() {
            Some(size) => count.saturating_mul(size as u64),
            None => fields.uint(8)?,
        };
        let steady = self.share.is_none_or(|share| share.sample == sample);
        ensure!(steady, Format, "{path} changes the type of its samples");
        self.share = Some(Share { sample, count, bytes });
        Ok(true)
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        match self.properties.get(name)? {
            Property::Value(value) => value.as_f64(),
            Property::Instant(_) => None,
        }
    }
}
