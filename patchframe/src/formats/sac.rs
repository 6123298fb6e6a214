//! Seismograms in SAC's binary format: <https://ds.iris.edu/files/sac-manual/manual/file_format.html>.

use super::fields::{Fields, bytes_at};
use super::raw::{RawArray, RawOrder};
use super::{Files, Format, OpenOptions};
use crate::array::{DType, Run, Target};
use crate::dims::{Channel, Dimension, Rate, Time};
use crate::error::{Result, ensure, error};
use crate::io::file::DataFile;
use crate::io::remote::Wanted;
use crate::source::meaning::attribute;
use crate::source::{ArrayInfo, ReadContext, Reader};
use crate::time::{Date, Timestamp};
use crate::util::sealed::Sealed;
use std::path::Path;

const HEADER_BYTES: u64 = 632;
const UNDEFINED: i32 = -12345;

// Fields, by the number of their word.
const DELTA: usize = 0;
const BEGIN: usize = 5;
const YEAR: usize = 70;
const VERSION: usize = 76;
const SAMPLES: usize = 79;
const KIND: usize = 85;
const IS_EVEN: usize = 105;

/// The floats that become attributes, in runs that each begin at a word.
const FLOATS: [(usize, &str); 4] = [
    (3, "scale"),
    (BEGIN, "b e o a"),
    (10, "t0 t1 t2 t3 t4 t5 t6 t7 t8 t9 f"),
    (
        31,
        "stla stlo stel stdp evla evlo evel evdp mag user0 user1 user2 user3 user4 user5 user6 \
          user7 user8 user9 dist az baz gcarc sb sdelta depmen cmpaz cmpinc",
    ),
];
/// The texts, which follow the words. All but `kevnm` have eight bytes.
const TEXTS: &str = "kstnm kevnm khole ko ka kt0 kt1 kt2 kt3 kt4 kt5 kt6 kt7 kt8 kt9 kf kuser0 \
                     kuser1 kuser2 kcmpnm knetwk kdatrd kinst";
/// The words that version 7 repeats after the samples, in double precision.
const FOOTER: [usize; 22] =
    [0, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 36, 35, 32, 31, 54, 55];

/// SAC files, each one channel of `f32`, in version 6 or 7 and either byte order.
///
/// The start is the reference time plus `b`. The rate is the simplest that agrees with `delta` to
/// its precision, so 0.01 gives exactly 100 Hz. The attribute `channels` holds an id such as
/// `IU.COLA.00.BHZ`, as in miniSEED. The header's floats and texts are attributes under SAC's
/// names, such as `stla` and `kevnm`, and picks such as `t0` count seconds from the reference time.
///
/// Spectra, unevenly spaced samples and files that are cut short do not open.
///
/// ```no_run
/// let trace = patchframe::formats::Sac::open("COLA.BHZ.sac")?;
/// assert_eq!(trace.info()?.attributes()["channels"][0], "IU.COLA.00.BHZ");
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Sac = Files<SacFormat, f32, (Channel, Time)>;

/// The format of [`Sac`].
#[derive(Debug)]
pub enum SacFormat {}

impl Sealed for SacFormat {}
impl Format for SacFormat {
    const NAME: &'static str = "sac";
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        Header::parse(head).is_some_and(|it| {
            let is_flag = matches!(it.integer(IS_EVEN), None | Some(0 | 1));
            is_flag && it.integer(SAMPLES) >= Some(0) && it.float(DELTA) > Some(0.0)
        })
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let (open, len) = (file.acquire()?, file.len());
        ensure!(len >= HEADER_BYTES, Format, "{len} bytes are too few for a SAC header");
        let head = bytes_at(&open, 0, HEADER_BYTES)?;
        let header = Header::parse(&head);
        let mut header =
            header.ok_or_else(|| error!(Format, "this is not binary SAC of version 6 or 7"))?;
        // A kind of 5 is "unknown".
        let is_series = matches!(header.integer(KIND), None | Some(1 | 5));
        ensure!(is_series, Unsupported, "SAC files that are not series in time are not supported");
        let is_even = header.integer(IS_EVEN) != Some(0);
        ensure!(is_even, Unsupported, "unevenly spaced samples are not supported");
        let samples = header.integer(SAMPLES).and_then(|count| usize::try_from(count).ok());
        let shape = [1, samples.ok_or_else(|| error!(Format, "the header has no length"))?];

        let big_endian = header.big_endian;
        let order = RawOrder { fortran: false, big_endian };
        let array = RawArray::new(HEADER_BYTES, len, &shape, DType::F32, order)?;
        let mut end = HEADER_BYTES + 4 * shape[1] as u64;
        if header.integer(VERSION) == Some(7) {
            let footer_bytes = 8 * FOOTER.len() as u64;
            ensure!(
                end + footer_bytes <= len,
                Format,
                "the file is cut short before its footer ends"
            );
            let mut fields = Fields { rest: &bytes_at(&open, end, footer_bytes)?, big_endian };
            for word in FOOTER {
                header.doubles.push((word, f64::from_bits(fields.uint(8)?)));
            }
            end += footer_bytes;
        }
        let mut info = ArrayInfo::new([Channel::NAME, Time::NAME], &shape, DType::F32);
        info.set_clock(1, header.rate()?, header.start());
        if header.start().is_none() && header.integer(YEAR).is_some() {
            info.warn(path, "its reference time is not a time, so it has no start");
        }
        if end < len {
            info.warn(path, format_args!("{} bytes follow the samples that it states", len - end));
        }
        header.describe(&mut info);
        Ok(Box::new(SacReader { file, info, array }))
    }
}

struct Header<'a> {
    bytes: &'a [u8],
    big_endian: bool,
    /// From the footer, with the word that each stands for.
    doubles: Vec<(usize, f64)>,
}

impl<'a> Header<'a> {
    fn parse(head: &'a [u8]) -> Option<Self> {
        let bytes = head.get(..HEADER_BYTES as usize)?;
        let either =
            [false, true].map(|big_endian| Self { bytes, big_endian, doubles: Vec::new() });
        either.into_iter().find(|it| matches!(it.integer(VERSION), Some(6 | 7)))
    }

    fn word(&self, word: usize) -> u32 {
        let bytes = self.bytes.as_chunks().0[word];
        if self.big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) }
    }

    fn integer(&self, word: usize) -> Option<i32> {
        Some(self.word(word).cast_signed()).filter(|&value| value != UNDEFINED)
    }

    /// The footer's value, if it says more than the header's.
    fn double(&self, word: usize) -> Option<f64> {
        let single = f64::from(f32::from_bits(self.word(word)));
        let &(_, value) = self.doubles.iter().find(|it| it.0 == word)?;
        (value != single && is_defined(value)).then_some(value)
    }

    fn float(&self, word: usize) -> Option<f64> {
        let single = Some(f32::from_bits(self.word(word)).into()).filter(|&it| is_defined(it));
        self.double(word).or(single)
    }

    fn rate(&self) -> Result<Rate> {
        let delta = self.float(DELTA).unwrap_or(0.0);
        // Some writers round down, so the stored value may be a whole step from the true one.
        let slack = if self.double(DELTA).is_some() { f64::EPSILON } else { f32::EPSILON.into() };
        let rounded = |value: f64, digits| format!("{value:.digits$e}").parse().unwrap_or(value);
        let mut simple = (0..9).flat_map(|it| [rounded(1.0 / delta, it), 1.0 / rounded(delta, it)]);
        let hertz = simple.find(|hertz| (hertz * delta - 1.0).abs() <= 1.5 * slack);
        Rate::try_from(hertz.unwrap_or(1.0 / delta))
            .map_err(|_| error!(Format, "the samples cannot be {delta} s apart"))
    }

    fn start(&self) -> Option<Timestamp> {
        let [year, day, hour, minute, second, milli] =
            std::array::from_fn(|at| self.integer(YEAR + at).unwrap_or(-1));
        let clock = (day, hour, minute, second, milli);
        matches!(clock, (1..=366, 0..24, 0..60, 0..=60, 0..=1000)).then_some(())?;
        let year = if (0..100).contains(&year) { 1900 + year } else { year };
        let days = i64::from(Date::new(year, 1, 1).ok()?.unix_days()) + i64::from(day) - 1;
        let millis =
            days * 86_400_000 + i64::from(((hour * 60 + minute) * 60 + second) * 1000 + milli);
        // Below a microsecond, a single float has only its own rounding.
        let tick = if self.double(BEGIN).is_some() { 1 } else { 1000 };
        let ticks = (self.float(BEGIN).unwrap_or(0.0) * (1e9 / tick as f64)).round() as i128;
        let nanos = ticks.checked_mul(tick)?.checked_add(i128::from(millis) * 1_000_000)?;
        nanos.try_into().ok().map(Timestamp::from_unix_nanos)
    }

    fn describe(&self, info: &mut ArrayInfo) {
        for (first, names) in FLOATS {
            for (word, name) in (first..).zip(names.split(' ')) {
                // Through its digits, so that 0.1 stays a tenth.
                let single = || (self.float(word)? as f32).to_string().parse::<f64>().ok();
                let value = self.double(word).or_else(single);
                info.attributes.extend(value.map(|value| (name.into(), value.into())));
            }
        }
        let mut rest = &self.bytes[440..];
        for name in TEXTS.split(' ') {
            let bytes = rest.split_off(..if name == "kevnm" { 16 } else { 8 }).unwrap_or_default();
            let text = String::from_utf8_lossy(bytes);
            let text = text.split('\0').next().unwrap_or_default().trim();
            if !text.is_empty() && !text.starts_with("-12345") {
                info.attributes.insert(name.into(), text.into());
            }
        }
        let code = |name| info.attributes.get(name).and_then(|it| it.as_str()).unwrap_or_default();
        let id = ["knetwk", "kstnm", "khole", "kcmpnm"].map(code).join(".");
        info.attributes.insert(attribute::CHANNELS.into(), [id].into());
    }
}

fn is_defined(value: f64) -> bool {
    value.is_finite() && value != f64::from(UNDEFINED)
}

struct SacReader {
    file: DataFile,
    info: ArrayInfo,
    array: RawArray,
}

impl Reader for SacReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.array.ranges(region, size_of::<f32>(), &mut |range| self.file.want(range, wanted));
        Ok(())
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        self.array.read(&self.file.acquire()?, region, out)
    }
}
