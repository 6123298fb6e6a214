//! SAC and SEG-Y, written field by field as their standards describe them.

use crate::array_files::{Folder, assert_damage_is_survived, assert_format_contract};
use crate::instrument_files::{assert_reads, assert_refused, open};
use patchframe::ErrorKind::{Format, Unsupported};
use patchframe::Timestamp;
use patchframe::array::Element;
use patchframe::dims::Rate;
use patchframe::formats::{OpenOptions, Sac, SegY};
use patchframe::ndarray::{Array2, ArrayD};
use patchframe::prelude::*;
use serde_json::json;
use std::path::Path;

/// 2020-02-01T03:04:05Z
const START_NANOS: i64 = 1_580_526_245_000_000_000;

struct Bytes {
    all: Vec<u8>,
    big_endian: bool,
}

impl Bytes {
    fn set(&mut self, at: usize, width: usize, value: impl Into<i128>) -> &mut Self {
        self.all.resize(self.all.len().max(at + width), 0);
        let field = &mut self.all[at..at + width];
        field.copy_from_slice(&value.into().to_le_bytes()[..width]);
        if self.big_endian {
            field.reverse();
        }
        self
    }

    fn push(&mut self, width: usize, value: impl Into<i128>) {
        self.set(self.all.len(), width, value);
    }
}

fn ramp<T>(shape: [usize; 2], convert: impl Fn(i32) -> T) -> ArrayD<T> {
    Array2::from_shape_fn(shape, |(row, at)| convert((row * shape[1] + at) as i32 - 40)).into_dyn()
}

fn sac(big_endian: bool, version: i32, delta: f64, begin: f64) -> Bytes {
    let mut file = Bytes { all: Vec::new(), big_endian };
    (0..70).for_each(|_| file.push(4, (-12345_f32).to_bits()));
    (0..40).for_each(|_| file.push(4, -12345));
    file.all.extend(b"-12345  ".repeat(24));
    for (word, value) in [(0, delta), (5, begin), (31, 64.87)] {
        file.set(4 * word, 4, (value as f32).to_bits());
    }
    for (word, value) in
        (70..).zip([2020, 32, 3, 4, 5, 6, version]).chain([(79, 90), (85, 1), (105, 1)])
    {
        file.set(4 * word, 4, value);
    }
    for (at, text) in [(440, b"COLA\0xyz"), (600, b"BHZ     "), (608, b"IU      ")] {
        file.all[at..at + 8].copy_from_slice(text);
    }
    (-40..50).for_each(|value| file.push(4, (value as f32).to_bits()));
    let footer = [delta, begin].into_iter().chain([-12345.0; 20]).filter(|_| version == 7);
    footer.for_each(|value| file.push(8, value.to_bits()));
    file
}

#[test]
fn sac_gives_its_samples_clock_and_station() -> Result {
    let folder = Folder::new();
    let cases = [
        (false, 6, (100, 1), -1.5),
        (true, 6, (3, 1), 0.000_477),
        (false, 6, (1, 600), 0.0),
        (true, 7, (1_000_000_000, 10_000_001), 86_399.123_456_789),
        (false, 7, (40, 1), 2.0),
    ];
    for (big_endian, version, (samples, seconds), begin) in cases {
        let file = sac(big_endian, version, seconds as f64 / samples as f64, begin);
        let path = folder.write("COLA.BHZ", file.all);
        assert_reads(&path, OpenOptions::new(), None, &ramp([1, 90], |it| it as f32));
        let cell = Sac::open(&path)?;
        let info = cell.info()?;
        let (rate, right) = (info.sample_rate().unwrap(), Rate::new(samples, seconds)?);
        assert!(rate == right || version == 7 && (rate.to_f64() - right.to_f64()).abs() < 1e-12);
        let start = START_NANOS + 6_000_000 + (begin * 1e9).round() as i64;
        assert_eq!(info.start_time(), Some(Timestamp::from_unix_nanos(start)));
        let station = json!({"b": begin, "channels": ["IU.COLA..BHZ"], "kcmpnm": "BHZ", "knetwk": "IU",
                             "kstnm": "COLA", "stla": 64.87});
        assert_eq!((json!(info.attributes()), info.warnings().len()), (station, 0));
    }
    assert_format_contract(Sac::default(), &folder.write("a.sac", sac(true, 7, 0.01, 0.0).all));
    Ok(())
}

#[test]
fn sac_that_is_cut_or_is_no_even_series_is_refused() {
    let folder = Folder::new();
    let whole = sac(false, 7, 0.01, 0.0).all;
    for (len, cause) in [(0, "too few"), (700, "cut short"), (whole.len() - 1, "footer")] {
        assert_refused(&folder.write("a.sac", &whole[..len]), OpenOptions::new(), Format, cause);
    }
    let changes = [
        (85, 2, Unsupported, "not series"),
        (105, 0, Unsupported, "unevenly"),
        (79, i32::MAX, Format, "cut short"),
        (0, 0, Format, "0 s apart"),
    ];
    for (word, value, kind, cause) in changes {
        let path = folder.write("a.sac", &sac(true, 6, 0.01, 0.0).set(4 * word, 4, value).all);
        assert_refused(&path, OpenOptions::new(), kind, cause);
    }
    assert_damage_is_survived("a.sac", &whole, (0..24).chain(280..320).chain(992..1008));
}

/// Traces of these lengths after `texts` more textual headers, each with `headers` of its own.
fn segy(
    big_endian: bool,
    (format, width): (i32, usize),
    (texts, headers): (usize, usize),
    lengths: &[i32],
    encode: impl Fn(i32) -> i128,
) -> Bytes {
    let mut file = Bytes { all: vec![0x40; 3200], big_endian };
    file.all[..6].copy_from_slice(b"\xc3\x40\xf1\x40\xd6\x92");
    file.set(3216, 2, 2000).set(3220, 2, lengths[0]).set(3224, 2, format);
    file.set(3504, 2, texts as i32).set(3599 + 3200 * texts, 1, 0);
    let mut values = -40..;
    for &len in lengths {
        let at = file.all.len();
        file.set(at + 108, 2, 250).set(at + 114, 2, len).set(at + 240 * headers - 1, 1, 0);
        for (field, value) in [2020, 32, 3, 4, 5, 4].into_iter().enumerate() {
            file.set(at + 156 + 2 * field, 2, value);
        }
        values.by_ref().take(len as usize).for_each(|value| file.push(width, encode(value)));
    }
    file
}

/// Of a sixteenth of `value`, whose fraction is not normalised.
fn ibm(value: i32) -> i128 {
    (u32::from(value < 0) << 31 | 66 << 24 | value.unsigned_abs() << 12).into()
}

fn shorts(big_endian: bool, extras: (usize, usize), lengths: &[i32]) -> Bytes {
    segy(big_endian, (3, 2), extras, lengths, i128::from)
}

#[track_caller]
fn assert_shorts(path: &Path, traces: usize) {
    assert_reads(path, OpenOptions::new(), None, &ramp([traces, 13], |it| it as i16));
}

#[test]
fn segy_gives_every_sample_format_in_either_byte_order() {
    fn check<T: Element>(format: (i32, usize), encode: fn(i32) -> i128, convert: fn(i32) -> T) {
        let folder = Folder::new();
        for big_endian in [false, true] {
            let path = folder.write("line", segy(big_endian, format, (0, 1), &[13; 9], encode).all);
            assert_reads(&path, OpenOptions::new(), None, &ramp([9, 13], convert));
            assert_format_contract(SegY::<T>::default(), &path);
        }
    }
    check((1, 4), ibm, |it| it as f32 / 16.0);
    check((2, 4), i128::from, |it| it);
    check((5, 4), |it| (it as f32).to_bits().into(), |it| it as f32);
    check((7, 3), i128::from, |it| it);
    let folder = Folder::new();
    let reads = |format, right: &dyn Fn(i32) -> Vec<u8>| {
        let path = folder.write("line.sgy", segy(true, format, (0, 1), &[13; 9], i128::from).all);
        let found = open(&path, OpenOptions::new()).unwrap().load().unwrap();
        assert_eq!(found.bytes(), (-40..77).flat_map(right).collect::<Vec<_>>());
        found.dtype().name()
    };
    assert_eq!(reads((15, 3), &|it| (it & 0xff_ffff).to_ne_bytes().into()), "uint32");
    assert_eq!(reads((9, 8), &|it| i64::from(it).to_ne_bytes().into()), "int64");
    assert_eq!(reads((16, 1), &|it| vec![it as u8]), "uint8");
}

#[test]
fn segy_gives_its_clock_and_its_text() -> Result {
    let folder = Folder::new();
    let mut file = shorts(true, (0, 1), &[13; 2]);
    let cell = SegY::<i16>::open(folder.write("a.sgy", &file.all))?;
    let info = cell.info()?;
    assert_eq!(info.sample_rate(), Some(Rate::new(500, 1)?));
    assert_eq!(info.start_time(), Some(Timestamp::from_unix_nanos(START_NANOS + 250_000_000)));
    assert_eq!(
        json!(info.attributes()),
        json!({"delay": 0.25, "revision": "0.0", "text": "C 1 Ok"})
    );
    let later = folder.write("b.sgy", &file.set(3600 + 266 + 164, 2, 6).all);
    assert_eq!(SegY::<i16>::open(later)?.info()?.start_time(), None);
    Ok(())
}

#[test]
fn segy_finds_its_traces_in_every_revision() -> Result {
    let folder = Folder::new();
    let write = |file: &mut Bytes| folder.write("a.sgy", &file.all);
    for big_endian in [false, true] {
        let plain = || shorts(big_endian, (0, 1), &[13; 9]);
        // Revision 0 may have anything in later fields, and either header may lack the length.
        assert_shorts(&write(plain().set(3504, 2, 77).set(3506, 4, 5).set(3268, 4, 6)), 9);
        assert_shorts(&write(plain().set(3220, 2, 0)), 9);
        assert_shorts(&write(plain().set(3220, 2, 1000)), 9);
        assert_shorts(&write(shorts(big_endian, (2, 1), &[13; 9]).set(3500, 2, 0x100)), 9);

        let mut file = shorts(big_endian, (2, 2), &[13; 9]);
        file.all[6800..6816].copy_from_slice(b"((SEG: EndText))");
        file.all.extend([b' '; 3200]);
        file.set(3500, 1, 2).set(3504, 2, -1).set(3506, 4, 1).set(3528, 4, 1);
        file.set(3220, 2, 0).set(3268, 4, 13).set(3272, 8, 62.5_f64.to_bits());
        assert_shorts(&write(&mut file), 9);
        let path =
            write(file.set(3504, 2, 0).set(3520, 8, 10_000).set(3512, 8, 9).set(3528, 4, -1));
        assert_shorts(&path, 9);
        assert_eq!(SegY::<i16>::open(path)?.info()?.sample_rate(), Some(Rate::new(16_000, 1)?));
    }
    Ok(())
}

#[test]
fn segy_that_is_cut_or_uneven_is_never_misread() -> Result {
    let folder = Folder::new();
    let whole = shorts(true, (0, 1), &[13; 9]).all;
    let cut = folder.write("cut.sgy", &whole[..whole.len() - 1]);
    assert_shorts(&cut, 8);
    assert!(SegY::<i16>::open(cut)?.info()?.warnings()[0].to_string().contains("8 whole traces"));
    let cases = [
        (Vec::new(), Format, "too few"),
        (whole[..3850].into(), Format, "no whole trace"),
        (shorts(true, (0, 1), &[13, 20, 15]).all, Format, "several lengths"),
        (shorts(true, (0, 1), &[13, 12, 14, 13]).all, Unsupported, "trace 1 is not of 13"),
        (segy(true, (4, 4), (0, 1), &[13], i128::from).all, Unsupported, "format 4"),
    ];
    for (bytes, kind, cause) in cases {
        assert_refused(&folder.write("a.sgy", bytes), OpenOptions::new(), kind, cause);
    }
    let places = (3216..3226).chain(3268..3280).chain(3500..3532).chain(3708..3718);
    assert_damage_is_survived("a.sgy", &shorts(true, (0, 1), &[13; 9]).set(3500, 1, 2).all, places);
    Ok(())
}

#[test]
fn files_of_the_usual_writers_are_read() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("data/seismic");
    for (name, shape) in [("obspy.sac", [1, 39]), ("segyio.sgy", [3, 13])] {
        assert_reads(&folder.join(name), OpenOptions::new(), None, &ramp(shape, |it| it as f32));
    }
}
