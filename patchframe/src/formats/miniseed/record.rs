//! The headers of records, in both versions.

use super::samples::Encoding;
use crate::dims::Rate;
use crate::error::{Result, bail, ensure, error};
use crate::formats::fields::{Fields, bytes_at};
use crate::io::file::OpenFile;
use crate::time::Date;
use std::ops::Range;

const VERSION_3: &[u8] = b"MS\x03";
const HEADER_2: u64 = 48;
const HEADER_3: u64 = 40;
/// Enough for the fixed header and the usual blockettes or id.
const USUAL_HEADER: u64 = 128;
/// Where a record of version 3 keeps its checksum.
const CRC: Range<usize> = 28..32;

/// What is needed to place and decode one record.
pub struct Record {
    pub at: u64,
    pub len: u32,
    /// The bytes before its samples.
    pub header_len: u32,
    pub samples: u32,
    /// In nanoseconds since the Unix epoch.
    pub start: i64,
    /// 1 if it says that a leap second was added during it, and −1 if one was taken out.
    pub leap: i8,
    pub encoding: Encoding,
    pub big_endian: bool,
}

pub struct Header {
    /// Network, station, location and channel, joined by dots.
    pub id: String,
    /// `None` for what is not a series in time, such as a log.
    pub rate: Option<Rate>,
    pub record: Record,
}

pub fn begins_record(bytes: &[u8]) -> bool {
    match bytes {
        [b'M', b'S', 3, ..] => true,
        _ => {
            bytes.len() as u64 >= HEADER_2
                && numbered(bytes)
                && b"DRQM".contains(&bytes[6])
                && is_big_endian(bytes).is_some()
        }
    }
}

fn numbered(bytes: &[u8]) -> bool {
    bytes.iter().take(6).all(|byte| matches!(byte, b'0'..=b'9' | b' ' | 0))
}

/// Version 2 does not state its header's byte order, which only the date gives away.
fn is_big_endian(header: &[u8]) -> Option<bool> {
    [true, false].into_iter().find(|&big_endian| {
        let mut date = Fields { rest: &header[20..24], big_endian };
        matches!((date.uint(2), date.uint(2)), (Ok(1900..=2100), Ok(1..=366)))
    })
}

/// Calls `visit` with the header of each record in `place`, which begins with one. If the file ends
/// inside a record other than its first, gives how many bytes of that it holds.
pub fn walk(
    file: &OpenFile,
    place: Range<u64>,
    mut visit: impl FnMut(Header) -> Result,
) -> Result<Option<u64>> {
    let mut at = place.start;
    while at < place.end {
        let head = bytes_at(file, at, (file.len() - at).min(64))?;
        let blank = head.iter().skip(6).all(|byte| matches!(byte, b' ' | 0));
        if head.len() == 64 && blank && numbered(&head) {
            at += 64;
            continue;
        }
        let volume = at == 0 && numbered(&head) && head.get(6) == Some(&b'V');
        ensure!(!volume, Unsupported, "full SEED volumes are not supported; extract the records");
        let header = begins_record(&head).then(|| match head.starts_with(VERSION_3) {
            true => version_3(file, at),
            false => version_2(file, at, &head),
        });
        let (held, parsed) = (file.len() - at, header.as_ref().and_then(|it| it.as_ref().ok()));
        if at > 0 && held < parsed.map_or(USUAL_HEADER, |it| it.record.len.into()) {
            return Ok(Some(held));
        }
        let Some(header) = header else {
            bail!(Format, "there is no whole miniSEED record at byte {at}");
        };
        let header = header.and_then(|header| header.record.check(file.len()).map(|()| header));
        let header =
            header.map_err(|error| error.about(format_args!("the record at byte {at}")))?;
        at += u64::from(header.record.len);
        visit(header)?;
    }
    Ok(None)
}

impl Record {
    fn check(&self, file_len: u64) -> Result {
        let Self { len, header_len, samples, .. } = *self;
        let held = file_len - self.at;
        ensure!(u64::from(len) <= held, Format, "the file is cut short: {held} bytes of {len}");
        let room = self.encoding.most_samples(len.saturating_sub(header_len).into());
        ensure!(u64::from(samples) <= room, Format, "{len} bytes cannot hold {samples} samples");
        Ok(())
    }

    /// The encoded samples in its `bytes`, after a check of any checksum.
    pub fn payload<'a>(&self, bytes: &'a [u8]) -> Result<&'a [u8]> {
        if bytes.starts_with(VERSION_3) {
            let parts = [&bytes[..CRC.start], &[0; 4], &bytes[CRC.end..]];
            let sum = parts.into_iter().fold(0, crc32c::crc32c_append);
            ensure!(bytes[CRC] == sum.to_le_bytes(), Format, "the checksum is wrong");
        }
        Ok(&bytes[self.header_len as usize..])
    }
}

/// The year, day, hour, minute and second, as nanoseconds since the Unix epoch.
fn whole_seconds(fields: &mut Fields<'_>) -> Result<i64> {
    let (year, day) = (fields.uint(2)?, fields.uint(2)?);
    let [hour, minute, second] = [fields.uint(1)?, fields.uint(1)?, fields.uint(1)?];
    let sound =
        matches!((year, day, hour, minute, second), (1678..=2261, 1..=366, ..24, ..60, ..=60));
    ensure!(sound, Format, "day {day} of {year} at {hour}:{minute:02}:{second:02} is not a time");
    let days = i64::from(Date::new(year as i32, 1, 1)?.unix_days()) + day as i64 - 1;
    Ok((days * 86_400 + (hour * 3600 + minute * 60 + second) as i64) * 1_000_000_000)
}

/// A rate in hertz or, if it is negative, a period in seconds.
fn rate(value: f64) -> Result<Option<Rate>> {
    let hertz = if value < 0.0 { -value.recip() } else { value };
    let rate = (value != 0.0).then(|| Rate::try_from(hertz)).transpose();
    rate.map_err(|_| error!(Format, "the sample rate cannot be {hertz} Hz"))
}

fn version_2(file: &OpenFile, at: u64, head: &[u8]) -> Result<Header> {
    let big_endian = is_big_endian(head) == Some(true);
    let mut fields = Fields { rest: &head[20..], big_endian };
    let mut start = whole_seconds(&mut fields)? + fields.skip(1)?.uint(2)? as i64 * 100_000;
    let samples = fields.uint(2)? as u32;
    let factors = [fields.uint(2)? as i16, fields.uint(2)? as i16];
    let activity = fields.byte()?;
    let (corrected, added) = (activity & 2 != 0, activity & 0x10 != 0 || head[26] == 60);
    let leap = i8::from(added) - i8::from(activity & 0x20 != 0);
    let correction = i64::from(fields.skip(3)?.uint(4)? as i32) * 100_000;
    start += if corrected { 0 } else { correction };
    let (header_len, mut next) = (fields.uint(2)?, fields.uint(2)?);

    // Each factor multiplies the rate or, if it is negative, divides it.
    let product =
        |sign: i64| factors.iter().map(|&f| (i64::from(f) * sign).max(1) as u64).product();
    let mut nominal = (factors[0] != 0).then(|| Rate::new(product(1), product(-1))).transpose()?;
    let (mut layout, mut reached) = (None, HEADER_2);
    while next != 0 {
        ensure!(next >= reached, Format, "its blockettes overlap");
        let blockette = bytes_at(file, at + next, 8)?;
        let mut fields = Fields { rest: &blockette, big_endian };
        let kind = fields.uint(2)?;
        (reached, next) = (next + 4, fields.uint(2)?);
        match kind {
            100 => {
                // Through its digits, so that 0.1 stays a tenth.
                let digits = f32::from_bits(fields.uint(4)? as u32).to_string();
                nominal = rate(digits.parse().unwrap_or(f64::NAN))?.or(nominal);
            }
            1000 => layout = Some((fields.byte()?, fields.byte()? != 0, fields.byte()?)),
            1001 => start += i64::from(fields.skip(1)?.byte()? as i8) * 1000,
            _ => {}
        }
    }
    let Some((encoding, big_endian, exponent)) = layout else {
        bail!(Unsupported, "records without blockette 1000 are not supported");
    };
    ensure!((6..=30).contains(&exponent), Format, "its length cannot be 2^{exponent} bytes");
    ensure!(samples == 0 || header_len >= reached, Format, "its samples overlap its header");

    let code = |range: std::ops::Range<usize>| {
        String::from_utf8_lossy(&head[range]).replace([' ', '\0'], "")
    };
    let id = [18..20, 8..13, 13..15, 15..18].map(code).join(".");
    let (len, header_len, encoding) = (1 << exponent, header_len as u32, Encoding::from(encoding));
    let record = Record { at, len, header_len, samples, start, leap, encoding, big_endian };
    Ok(Header { id, rate: nominal, record })
}

fn version_3(file: &OpenFile, at: u64) -> Result<Header> {
    let head = bytes_at(file, at, HEADER_3)?;
    let mut fields = Fields::little_endian(&head[4..]);
    let start = fields.uint(4)? as i64 + whole_seconds(&mut fields)?;
    let encoding = Encoding::from(fields.byte()?);
    let rate = rate(f64::from_bits(fields.uint(8)?))?;
    let samples = fields.uint(4)? as u32;
    let id_len = fields.skip(5)?.uint(1)?;
    let extras_len = fields.uint(2)?;
    let header_len = (HEADER_3 + id_len + extras_len) as u32;
    let len = header_len.saturating_add(fields.uint(4)? as u32);

    // The file may be cut inside the extra headers.
    let held = (id_len + extras_len).min(file.len() - at - HEADER_3).max(id_len);
    let text = bytes_at(file, at + HEADER_3, held)?;
    let (id, extras) = text.split_at(id_len as usize);
    let leap = if head[14] == 60 { 1 } else { stated_leap(extras).unwrap_or(0) };
    let id = String::from_utf8_lossy(id).into_owned();
    let codes: Vec<_> = id.strip_prefix("FDSN:").unwrap_or_default().split('_').collect();
    let id = match codes[..] {
        [network, station, location, ref channel @ ..] if channel.len() == 3 => {
            let joint = if channel.iter().all(|code| code.len() == 1) { "" } else { "_" };
            [network, station, location, &channel.join(joint)].join(".")
        }
        _ => id,
    };
    let big_endian = matches!(encoding, Encoding::Steim1 | Encoding::Steim2);
    Ok(Header {
        id,
        rate,
        record: Record { at, len, header_len, samples, start, leap, encoding, big_endian },
    })
}

/// The leap second in the extra headers of version 3.
fn stated_leap(extras: &[u8]) -> Option<i8> {
    str::from_utf8(extras).ok().filter(|text| text.contains("LeapSecond"))?;
    let extras: serde_json::Value = serde_json::from_slice(extras).ok()?;
    Some(extras["FDSN"]["Time"]["LeapSecond"].as_i64()?.signum() as i8)
}
