//! Where a file's traces are, and what they hold.

use super::text;
use crate::array::DType;
use crate::dims::{Channel, Dimension, Rate, Time};
use crate::error::{Result, bail, ensure, error};
use crate::formats::fields::bytes_at;
use crate::io::file::OpenFile;
use crate::source::ArrayInfo;
use crate::time::{Date, Timestamp};
use std::path::Path;

const TEXT_BYTES: u64 = 3200;
const FILE_HEADER_BYTES: u64 = 3600;
const TRACE_HEADER_BYTES: u64 = 240;
/// As many as the field that counts them can.
const MOST_TEXTS: u64 = i16::MAX as u64;

// Fields, by their first byte as the standard counts it: from 1.
const INTERVAL: usize = 3217;
const SAMPLES: usize = 3221;
const FORMAT: usize = 3225;
const LONG_SAMPLES: usize = 3269;
const LONG_INTERVAL: usize = 3273;
const BYTE_ORDER: usize = 3297;
const REVISION: usize = 3501;
const FIXED_LENGTH: usize = 3503;
const TEXTS: usize = 3505;
const MORE_TRACE_HEADERS: usize = 3507;
const TRACES: usize = 3513;
const FIRST_TRACE: usize = 3521;
const TRAILERS: usize = 3529;

const TRACE_DELAY: usize = 109;
pub const TRACE_SAMPLES: usize = 115;
const TRACE_INTERVAL: usize = 117;
const TRACE_YEAR: usize = 157;
const TRACE_TIME_SCALE: usize = 215;

#[derive(Clone, Copy)]
pub enum Sample {
    Plain(DType),
    Ibm,
    /// An integer of three bytes.
    Triple(DType),
}

impl Sample {
    fn coded(code: u64) -> Result<Self> {
        Ok(Self::Plain(match code {
            1 => return Ok(Self::Ibm),
            2 => DType::I32,
            3 => DType::I16,
            5 => DType::F32,
            6 => DType::F64,
            7 => return Ok(Self::Triple(DType::I32)),
            8 => DType::I8,
            9 => DType::I64,
            10 => DType::U32,
            11 => DType::U16,
            12 => DType::U64,
            15 => return Ok(Self::Triple(DType::U32)),
            16 => DType::U8,
            _ => bail!(Unsupported, "SEG-Y's sample format {code} is not supported"),
        }))
    }

    fn dtype(self) -> DType {
        match self {
            Self::Plain(dtype) | Self::Triple(dtype) => dtype,
            Self::Ibm => DType::F32,
        }
    }

    /// The bytes that it is stored in.
    pub fn size(self) -> usize {
        if let Self::Triple(_) = self { 3 } else { self.dtype().size() }
    }
}

pub struct Traces {
    pub first: u64,
    /// From one trace to the next, and from a trace to its samples.
    pub bytes: usize,
    pub header_bytes: usize,
    pub sample: Sample,
    pub big_endian: bool,
    /// The length in the first trace's header, unless the file promises that all are alike.
    pub stated_len: Option<u16>,
}

/// The header of the file or of a trace.
struct Header {
    bytes: Vec<u8>,
    big_endian: bool,
}

impl Header {
    /// Only one byte order gives a sample format.
    fn of_file(head: &[u8]) -> Option<Self> {
        let bytes = head.get(..FILE_HEADER_BYTES as usize)?;
        let big_endian = match bytes[FORMAT - 1..][..2] {
            [0, 1..=16] => true,
            [1..=16, 0] => false,
            _ => return None,
        };
        Some(Self { bytes: bytes.into(), big_endian })
    }

    fn number(&self, field: usize, width: usize) -> u64 {
        let bytes = self.bytes[field - 1..][..width].iter();
        let push = |value: u64, &byte| value << 8 | u64::from(byte);
        if self.big_endian { bytes.fold(0, push) } else { bytes.rev().fold(0, push) }
    }

    fn short(&self, field: usize) -> i16 {
        self.number(field, 2) as i16
    }

    /// It is two single bytes, which some writers swap as if they were one number.
    fn revision(&self) -> [u8; 2] {
        match [self.bytes[REVISION - 1], self.bytes[REVISION]] {
            [0, major @ (1 | 2)] if !self.big_endian => [major, 0],
            [major @ (1 | 2), minor] => [major, minor],
            _ => [0, 0],
        }
    }

    /// A field that revision 2 added. Earlier files may have anything there.
    fn added(&self, field: usize, width: usize) -> Option<u64> {
        Some(self.number(field, width)).filter(|&value| value != 0 && self.revision()[0] == 2)
    }

    /// Of a trace, in seconds.
    fn delay(&self, revision: u8) -> f64 {
        let millis = f64::from(self.short(TRACE_DELAY));
        match f64::from(if revision > 0 { self.short(TRACE_TIME_SCALE) } else { 0 }) {
            scale @ ..0.0 => millis / (-1000.0 * scale),
            scale => millis * scale.max(1.0) / 1000.0,
        }
    }

    /// Of a trace, if it is stated in GMT or UTC.
    fn start(&self, revision: u8) -> Option<Timestamp> {
        let [year, day, hour, minute, second, basis] =
            std::array::from_fn(|at| i64::from(self.short(TRACE_YEAR + 2 * at)));
        let stated = (year, day, hour, minute, second, basis);
        matches!(stated, (1900..2200, 1..=366, 0..24, 0..60, 0..=60, 2 | 4)).then_some(())?;
        let days = i64::from(Date::new(year as i32, 1, 1).ok()?.unix_days()) + day - 1;
        let seconds = days * 86_400 + hour * 3600 + minute * 60 + second;
        let delay = (self.delay(revision) * 1e9).round() as i64;
        Some(Timestamp::from_unix_nanos(seconds * 1_000_000_000 + delay))
    }
}

pub fn begins_file(head: &[u8]) -> bool {
    let all = |is_letter: fn(u8) -> bool| head[..80].iter().all(|&it| it == 0 || is_letter(it));
    Header::of_file(head).is_some_and(|it| it.number(SAMPLES, 2) > 0)
        && (all(|ebcdic| ebcdic >= 0x40)
            || all(|ascii| matches!(ascii, b'\n' | b'\r' | b' '..=b'~')))
}

/// Where the first trace may be, the likeliest first.
fn beginnings(file: &OpenFile, header: &Header) -> Result<Vec<u64>> {
    let after = |texts: u64| FILE_HEADER_BYTES + texts * TEXT_BYTES;
    if let Some(first) = header.added(FIRST_TRACE, 8) {
        return Ok(vec![first]);
    }
    Ok(match (header.short(TEXTS), header.revision()[0]) {
        // Revision 0 has no such field, though some writers use it.
        (texts @ 1.., 0) => vec![after(texts as u64), after(0)],
        (texts @ 0.., _) => vec![after(texts as u64)],
        (_, 0) => vec![after(0)],
        _ => {
            for texts in 0..MOST_TEXTS {
                let text = text::decode(&bytes_at(file, after(texts), TEXT_BYTES)?);
                if text.to_lowercase().replace(' ', "").contains("((seg:endtext))") {
                    return Ok(vec![after(texts + 1)]);
                }
            }
            bail!(Limit, "the textual headers pass the limit of {MOST_TEXTS}")
        }
    })
}

/// One way to divide a file into traces.
struct Division {
    first: u64,
    samples: u64,
    bytes: u64,
    count: u64,
    /// The bytes after the last whole trace.
    left: u64,
    /// The headers of the first trace and the last.
    ends: [Header; 2],
}

/// The file's header and the first trace's may each be wrong about the length, so the one is taken
/// that fills the file. Failing that, the file is cut, and they must agree.
fn divide(file: &OpenFile, header: &Header, header_bytes: u64, size: u64) -> Result<Division> {
    let trace = |at| {
        let bytes = bytes_at(file, at, TRACE_HEADER_BYTES)?.into_owned();
        Result::<_>::Ok(Header { bytes, big_endian: header.big_endian })
    };
    let trailers = header.added(TRAILERS, 4).map_or(0, |count| (count as i32).max(0) as u64);
    let end = file.len().saturating_sub(trailers * TEXT_BYTES);
    let usual = header.added(LONG_SAMPLES, 4).unwrap_or(header.number(SAMPLES, 2));
    let (mut cut, mut has_trace) = (None, false);
    for first in beginnings(file, header)? {
        let Some(held) = end.checked_sub(first).filter(|&held| held > header_bytes) else {
            continue;
        };
        let own = trace(first)?.number(TRACE_SAMPLES, 2);
        for samples in [usual, own].into_iter().filter(|&samples| samples > 0) {
            let bytes = header_bytes + samples * size;
            let stated = header.added(TRACES, 8).map(|count| count.saturating_mul(bytes));
            let (count, left) = match stated {
                Some(stated) if stated > held => (held / bytes, (held % bytes).max(1)),
                Some(stated) if samples == usual => (stated / bytes, 0),
                _ => (held / bytes, held % bytes),
            };
            let Some(last) = count.checked_sub(1) else { continue };
            let ends = [trace(first)?, trace(first + last * bytes)?];
            let is_even = [own, samples].contains(&ends[1].number(TRACE_SAMPLES, 2));
            let division = Division { first, samples, bytes, count, left, ends };
            has_trace = true;
            if left == 0 && (is_even || is_fixed(header)) {
                return Ok(division);
            } else if is_even && usual == own {
                cut.get_or_insert(division);
            }
        }
    }
    ensure!(has_trace, Format, "the file holds no whole trace");
    cut.ok_or_else(|| {
        error!(
            Format,
            "the file is cut short, or has traces of several lengths, which is not supported"
        )
    })
}

fn is_fixed(header: &Header) -> bool {
    header.revision()[0] > 0 && header.short(FIXED_LENGTH) == 1
}

pub fn read(file: &OpenFile, path: &Path) -> Result<(Traces, ArrayInfo)> {
    let len = file.len();
    ensure!(len >= FILE_HEADER_BYTES, Format, "{len} bytes are too few for a SEG-Y header");
    let header = Header::of_file(&bytes_at(file, 0, FILE_HEADER_BYTES)?);
    let header =
        header.ok_or_else(|| error!(Format, "the header has no sample format of SEG-Y"))?;
    let in_pairs = matches!(header.added(BYTE_ORDER, 4), Some(0x0201_0403 | 0x0304_0102));
    ensure!(!in_pairs, Unsupported, "bytes that are swapped in pairs are not supported");
    let (sample, [major, minor]) = (Sample::coded(header.number(FORMAT, 2))?, header.revision());
    // Revision 2.1 gave half of this field to another.
    let more = header.added(MORE_TRACE_HEADERS, if minor == 0 { 4 } else { 2 }).unwrap_or(0);
    let header_bytes = (1 + more) * TRACE_HEADER_BYTES;
    let Division { first, samples, bytes, count, left, ends } =
        divide(file, &header, header_bytes, sample.size() as u64)?;

    let shape = [count as usize, samples as usize];
    let mut info = ArrayInfo::new([Channel::NAME, Time::NAME], &shape, sample.dtype());
    let short = [header.number(INTERVAL, 2), ends[0].number(TRACE_INTERVAL, 2)];
    let rate = match header.added(LONG_INTERVAL, 8) {
        Some(micros) => Rate::try_from(1e6 / f64::from_bits(micros)).ok(),
        None => short.into_iter().find_map(|micros| Rate::new(1_000_000, micros).ok()),
    };
    let start = ends[0].start(major).filter(|&start| ends[1].start(major) == Some(start));
    match rate {
        Some(rate) => info.set_clock(1, rate, start),
        None => info.warn(path, "it states no sample interval, so it has no rate"),
    }
    if !short.contains(&0) && short[0] != short[1] {
        let [own, other] = short;
        info.warn(path, format_args!("its interval is {own} µs, and its first trace says {other}"));
    }
    if left > 0 {
        info.warn(path, format_args!("it is cut short, after {count} whole traces"));
    }
    info.attributes.extend([
        ("delay".into(), ends[0].delay(major).into()),
        ("revision".into(), format!("{major}.{minor}").into()),
        ("text".into(), text::decode(&header.bytes[..TEXT_BYTES as usize]).into()),
    ]);
    let traces = Traces {
        first,
        bytes: bytes as usize,
        header_bytes: header_bytes as usize,
        sample,
        big_endian: header.big_endian,
        stated_len: (!is_fixed(&header)).then(|| ends[0].number(TRACE_SAMPLES, 2) as u16),
    };
    Ok((traces, info))
}
