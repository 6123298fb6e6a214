//! miniSEED files, written here record by record.

use crate::array_files::{Folder, assert_damage_is_survived, assert_format_contract};
use crate::instrument_files::{assert_reads, assert_refused, open, seeded, variable};
use patchframe::formats::{Formats, MiniSeed, OpenOptions};
use patchframe::ndarray::{Array2, array};
use patchframe::source::Overlap;
use patchframe::{ErrorKind, Time};
use proptest::prelude::*;
use std::path::PathBuf;

const INT16: u8 = 1;
const INT32: u8 = 3;
const FLOAT64: u8 = 5;
const STEIM1: u8 = 10;
const STEIM2: u8 = 11;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    BigEndian,
    LittleEndian,
    Version3,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub form: Form,
    pub encoding: u8,
    pub channel: char,
    pub hertz: u16,
    /// After 2024-03-01T00:00:00Z, and under a minute.
    pub micros: u32,
    pub samples: Vec<i32>,
}

/// At 100 Hz.
pub fn record(micros: u32, samples: impl Into<Vec<i32>>) -> Record {
    let (form, samples) = (Form::BigEndian, samples.into());
    Record { form, encoding: STEIM2, channel: 'Z', hertz: 100, micros, samples }
}

fn number(value: i64, width: usize, big_endian: bool) -> Vec<u8> {
    if big_endian {
        value.to_be_bytes()[8 - width..].into()
    } else {
        value.to_le_bytes()[..width].into()
    }
}

impl Record {
    /// Packs as many differences into each word as fit.
    fn steim(&self, big_endian: bool) -> Vec<u8> {
        // A word's code, its top bits, and the number and bits of its differences.
        let packings: &[(i64, i64, usize, usize)] = match self.encoding {
            STEIM1 => &[(1, 0, 4, 8), (2, 0, 2, 16), (3, 0, 1, 32)],
            _ => &[
                (3, 2, 7, 4),
                (3, 1, 6, 5),
                (3, 0, 5, 6),
                (1, 0, 4, 8),
                (2, 3, 3, 10),
                (2, 2, 2, 15),
                (2, 1, 1, 30),
            ],
        };
        let steps = self.samples.windows(2).map(|pair| i64::from(pair[1] - pair[0]));
        let differences: Vec<_> = std::iter::once(3).chain(steps).collect();
        let ends = [self.samples[0], *self.samples.last().unwrap()];
        let mut words = Vec::from(ends.map(|end| (0, number(end.into(), 4, big_endian))));
        let mut rest = &differences[..];
        while !rest.is_empty() {
            let fits = |&&(_, _, count, bits): &&(i64, i64, usize, usize)| {
                let half = 1_i64 << (bits - 1);
                rest.len() >= count && rest.iter().take(count).all(|it| (-half..half).contains(it))
            };
            let &(code, top, count, bits) = packings.iter().find(fits).unwrap();
            let packed = rest.split_off(..count).unwrap().iter();
            words.push((
                code,
                match bits % 8 {
                    0 => packed.flat_map(|&it| number(it, bits / 8, big_endian)).collect(),
                    _ => number(
                        top << 30
                            | packed.fold(0, |word, it| word << bits | it & ((1 << bits) - 1)),
                        4,
                        big_endian,
                    ),
                },
            ));
        }
        words.resize(words.len().next_multiple_of(15), (0, vec![0; 4]));
        let frame = |words: &[(i64, Vec<u8>)]| {
            let codes =
                number(words.iter().fold(0, |codes, word| codes << 2 | word.0), 4, big_endian);
            [codes, words.iter().flat_map(|word| word.1.clone()).collect()].concat()
        };
        words.chunks(15).flat_map(frame).collect()
    }

    fn payload(&self) -> Vec<u8> {
        let big_endian = self.form == Form::BigEndian;
        let plain = |&sample: &i32| match self.encoding {
            FLOAT64 => number(f64::from(sample).to_bits() as i64, 8, big_endian),
            size => number(sample.into(), usize::from(size) + 1, big_endian),
        };
        match self.encoding {
            STEIM1 | STEIM2 => self.steim(self.form != Form::LittleEndian),
            _ => self.samples.iter().flat_map(plain).collect(),
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let big_endian = self.form == Form::BigEndian;
        let fields = |fields: &[(i64, usize)]| -> Vec<u8> {
            fields.iter().flat_map(|&(value, width)| number(value, width, big_endian)).collect()
        };
        let (payload, count) = (self.payload(), self.samples.len() as i64);
        let (second, micros) =
            (i64::from(self.micros / 1_000_000), i64::from(self.micros % 1_000_000));
        let day = fields(&[(2024, 2), (61, 2), (0, 2), (second, 1)]);
        if self.form == Form::Version3 {
            let id = format!("FDSN:XX_TEST_00_H_H_{}", self.channel);
            let rate = f64::from(self.hertz).to_bits() as i64;
            let kind = fields(&[(self.encoding.into(), 1), (rate, 8), (count, 4), (0, 5)]);
            let lens = fields(&[(id.len() as i64, 1), (0, 2), (payload.len() as i64, 4)]);
            let nanos = fields(&[(micros * 1000, 4)]);
            let mut bytes =
                [b"MS\x03\0".into(), nanos, day, kind, lens, id.into(), payload].concat();
            let sum = crc32c::crc32c(&bytes);
            bytes[28..32].copy_from_slice(&sum.to_le_bytes());
            return bytes;
        }
        let len = (64 + payload.len()).next_power_of_two();
        let mut bytes = [
            format!("000001D TEST 00HH{}XX", self.channel).into(),
            day,
            fields(&[(0, 1), (micros / 100, 2), (count, 2), (self.hertz.into(), 2), (1, 2)]),
            fields(&[(0, 3), (2, 1), (0, 4), (64, 2), (48, 2), (1000, 2), (56, 2)]),
            vec![self.encoding, big_endian.into(), len.ilog2() as u8, 0],
            fields(&[(1001, 2), (0, 3), (micros % 100, 1), (0, 2)]),
            payload,
        ]
        .concat();
        bytes.resize(len, 0);
        bytes
    }
}

fn write(folder: &Folder, records: &[Record]) -> PathBuf {
    folder.write("day.mseed", records.iter().flat_map(Record::bytes).collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(seeded(96))]

    /// Records of any kind, in any order, with gaps and overlaps, against an array painted with them.
    #[test]
    fn any_records_lie_where_their_times_put_them(
        pieces in prop::collection::vec((
            prop::sample::select(&[Form::BigEndian, Form::LittleEndian, Form::Version3][..]),
            prop::sample::select(&[INT16, 2, INT32, STEIM1, STEIM2][..]),
            0..2_usize,
            0..150_usize,
            (1..21_u32, prop::collection::vec(any::<i32>(), 1..70)),
        ), 1..9),
        keep in prop::sample::select(&[Overlap::First, Overlap::Last][..]),
    ) {
        let records: Vec<_> = pieces.into_iter().map(|(form, encoding, channel, at, (bits, samples))| {
            let bits = if encoding == INT16 { bits.min(16) } else { bits };
            let samples: Vec<_> = samples.iter().map(|sample| sample >> (32 - bits)).collect();
            let record = record(at as u32 * 10_000 + 37, samples);
            Record { form, encoding, channel: ['N', 'Z'][channel], ..record }
        }).collect();

        let mut painted = records.clone();
        painted.sort_by_key(|record| record.micros);
        let origin = painted[0].micros;
        if keep == Overlap::First {
            painted.reverse();
        }
        let at = |record: &Record| ((record.micros - origin) / 10_000) as usize;
        let len = records.iter().map(|record| at(record) + record.samples.len()).max().unwrap();
        let both = records.iter().any(|record| record.channel != records[0].channel);
        let mut expected = Array2::from_elem((1 + usize::from(both), len), i32::MIN);
        for record in &painted {
            for (offset, &sample) in record.samples.iter().enumerate() {
                expected[[usize::from(both && record.channel == 'Z'), at(record) + offset]] = sample;
            }
        }
        let (folder, options) = (Folder::new(), OpenOptions::new().overlap(keep));
        assert_reads(&write(&folder, &records), options, Some(i32::MIN), &expected.into_dyn());
    }
}

#[test]
fn drift_from_the_first_record_of_a_run_never_adds_up_unseen() {
    let folder = Folder::new();
    let path = write(&folder, &[0, 1_003_000, 2_006_000].map(|micros| record(micros, [7; 100])));
    let cell = MiniSeed::<i32>::open(&path).unwrap();
    let gaps: Vec<_> =
        cell.info().unwrap().gaps().iter().map(|it| (it.channel(), it.samples())).collect();
    assert_eq!((cell.info().unwrap().shape(), gaps), (&[1, 301][..], vec![(Some(0), 200..201)]));
}

#[test]
fn a_gap_is_read_only_with_a_fill() {
    let folder = Folder::new();
    let path = write(&folder, &[record(60_123, [6, 7, 8, 9]), record(123, [0, 1, 2, 3])]);
    assert_refused(&path, OpenOptions::new(), ErrorKind::OutOfBounds, "XX.TEST.00.HHZ: nothing");
    let cell = MiniSeed::<i32>::open(&path).unwrap();
    assert_eq!(
        cell.info().unwrap().start_time().unwrap().to_string(),
        "2024-03-01T00:00:00.000123Z"
    );
    assert_eq!(cell.slice(Time(6)..).unwrap().load().unwrap(), array![[6, 7, 8, 9]]);
    assert_eq!(
        cell.slice(Time(3)..Time(7)).unwrap().fill(-1).load().unwrap(),
        array![[3, -1, -1, 6]]
    );
}

#[test]
fn a_gap_enters_no_statistic() -> patchframe::Result {
    #[derive(patchframe::Schema)]
    struct Trace {
        samples: patchframe::Lazy<i32, (patchframe::Channel, Time)>,
    }

    let folder = Folder::new();
    let path = write(&folder, &[record(0, [9, 0, 4, 4]), record(60_000, [4, 8])]);
    let samples = MiniSeed::<i32>::open(&path)?.slice(Time(1)..)?;
    let traces = patchframe::Dataset::from_rows([Trace { samples }])?;
    assert_eq!(traces.statistics(|c| c.samples, patchframe::Channel)?.means(), [4.0]);
    assert_eq!(traces.class_counts(|c| c.samples)?, [(0, 1), (4, 3), (8, 1)].into());
    Ok(())
}

#[test]
fn an_overlap_is_listed_and_read_only_if_one_side_is_kept() {
    let folder = Folder::new();
    let path = write(&folder, &[record(0, [1, 1, 1]), record(20_000, [2, 2, 2])]);
    assert_refused(&path, OpenOptions::new(), ErrorKind::Conflict, "time=2..3");
    let cell = MiniSeed::<i32>::open(&path).unwrap();
    assert_eq!(cell.info().unwrap().overlaps()[0].samples(), 2..3);
    assert_eq!(cell.slice(Time(3)..).unwrap().load().unwrap(), array![[2, 2]]);
    for (keep, middle) in [(Overlap::First, 1), (Overlap::Last, 2)] {
        let expected = array![[1, 1, middle, 2, 2]].into_dyn();
        assert_reads(&path, OpenOptions::new().overlap(keep), None, &expected);
    }
}

#[test]
fn channels_that_disagree_must_be_picked_apart() {
    let folder = Folder::new();
    let slow = Record { channel: 'E', hertz: 1, ..record(0, [5]) };
    let floats = Record { channel: 'F', encoding: FLOAT64, ..record(0, [3, 4]) };
    let path = write(
        &folder,
        &[record(0, [1, 2]), slow, floats, Record { channel: 'N', ..record(0, [8, 9]) }],
    );
    assert_refused(&path, OpenOptions::new(), ErrorKind::SchemaMismatch, "HHE has int32 at 1 Hz");
    assert_refused(&path, variable("*[FZ]"), ErrorKind::SchemaMismatch, "HHF has float64");
    assert_refused(&path, variable("*.BH?"), ErrorKind::InvalidArgument, "XX.TEST.00.HHE");
    assert_eq!(Formats::new().variables(&path).unwrap().len(), 4);
    assert_reads(&path, variable("XX.TEST.00.HHF"), None, &array![[3.0, 4.0]].into_dyn());
    assert_reads(&path, variable("*[NZ]"), None, &array![[8, 9], [1, 2]].into_dyn());
    let picked = open(&path, variable("*[NZ]")).unwrap();
    let ids = serde_json::json!(["XX.TEST.00.HHN", "XX.TEST.00.HHZ"]);
    assert_eq!(picked.info().unwrap().attributes()["channels"], ids);
}

#[test]
fn a_damaged_record_fails_alone() {
    let folder = Folder::new();
    for (form, cause) in [(Form::BigEndian, "should end at"), (Form::Version3, "checksum")] {
        let mut first = Record { form, ..record(0, [1, 2, 3, 4]) }.bytes();
        let difference = first.len() - 64 + 15;
        first[difference] ^= 1;
        let path = folder.write("day.mseed", [first, record(40_000, [5, 6]).bytes()].concat());
        assert_refused(&path, OpenOptions::new(), ErrorKind::Format, cause);
        let rest = MiniSeed::<i32>::open(&path).unwrap().slice(Time(4)..).unwrap();
        assert_eq!(rest.load().unwrap(), array![[5, 6]]);
    }
}

#[test]
fn a_file_cut_inside_a_later_record_gives_those_before_it() {
    let folder = Folder::new();
    let modern = Record { form: Form::Version3, encoding: INT16, ..record(30_000, [4, 5]) };
    for next in [record(30_000, [4, 5]).bytes(), modern.bytes()] {
        for len in 1..next.len() {
            let file = [&record(0, [1, 2, 3]).bytes(), &next[..len]].concat();
            let cell = MiniSeed::<i32>::open(folder.write("cut.mseed", file)).unwrap();
            assert_eq!(cell.load().unwrap(), array![[1, 2, 3]]);
            assert!(cell.info().unwrap().warnings()[0].to_string().contains("cut short"));
        }
    }
}

#[test]
fn samples_go_on_through_a_leap_second() {
    // Two samples at 1 Hz.
    let stamped = |day: u16, [hour, minute, second]: [u8; 3], flags: u8, first: i32| {
        let mut bytes = record(0, [first, first + 1]).bytes();
        let [high, low] = day.to_be_bytes();
        bytes[22..27].copy_from_slice(&[high, low, hour, minute, second]);
        bytes[32..37].copy_from_slice(&[0, 1, 0, 1, flags]);
        bytes
    };
    let folder = Folder::new();
    for (start, flags, next) in
        [([23, 59, 59], 0x10, 0), ([23, 59, 60], 0, 1), ([23, 59, 58], 0x20, 1)]
    {
        let file = [stamped(181, start, flags, 1), stamped(182, [0, 0, next], 0, 3)].concat();
        let cell = MiniSeed::<i32>::open(folder.write("leap.mseed", file)).unwrap();
        assert_eq!(cell.load().unwrap(), array![[1, 2, 3, 4]], "from {start:?}");
        assert!(cell.info().unwrap().warnings()[0].to_string().contains("leap second"));
    }
}

#[test]
fn cut_and_lying_records_are_refused() {
    let (folder, whole) = (Folder::new(), record(0, [1, 2, 3]).bytes());
    let cut = folder.write("cut.mseed", &whole[..100]);
    assert_refused(&cut, OpenOptions::new(), ErrorKind::Format, "byte 0: the file is cut short");
    let lying = folder.write("lying.mseed", [&whole[..30], &[0xff; 2], &whole[32..]].concat());
    assert_refused(&lying, OpenOptions::new(), ErrorKind::Format, "cannot hold 65535 samples");
    let old = folder.write("old.mseed", [&whole[..52], &[30], &whole[53..]].concat());
    assert_refused(&old, OpenOptions::new(), ErrorKind::Unsupported, "SRO");
}

#[test]
fn damage_is_survived_and_the_source_contract_is_kept() {
    let samples: Vec<_> = (0..20).map(|n| n * n - 50).collect();
    let modern = Record { form: Form::Version3, encoding: INT16, ..record(200_000, &samples[..]) };
    let folder = Folder::new();
    let path = write(&folder, &[record(0, samples), modern]);
    assert_format_contract(MiniSeed::<i32>::default(), &path);
    let bytes = std::fs::read(path).unwrap();
    assert_damage_is_survived("damaged.mseed", &bytes, 0..bytes.len());
}

#[cfg(target_os = "linux")]
#[test]
fn long_runs_of_interleaved_records_read_the_same_with_no_room_for_their_index()
-> patchframe::Result {
    crate::support::alone("-c 0", || {
        let expected =
            Array2::from_shape_fn((2, 3000), |(channel, at)| (channel * 5000 + at) as i32);
        let piece = |number: usize| {
            let (channel, at) = (number % 2, number / 2 * 10);
            let samples = expected.slice(patchframe::ndarray::s![channel, at..at + 10]).to_vec();
            Record { channel: ['N', 'Z'][channel], ..record(at as u32 * 10_000, samples) }
        };
        let folder = Folder::new();
        let path = write(&folder, &Vec::from_iter((0..600).map(piece)));
        assert_reads(&path, OpenOptions::new(), None, &expected.clone().into_dyn());
        crate::indexes::assert_reads_with_no_room(&path, &expected.into_dyn())
    })
}
