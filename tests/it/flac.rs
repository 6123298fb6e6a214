//! FLAC files, from libFLAC and from a small encoder that uses every part of the format.

use crate::array_files::{
    ACCESSES, Folder, assert_damage_is_survived, assert_format_contract, fixture,
};
use patchframe::ErrorKind;
use patchframe::formats::{Flac, OpenOptions};
use patchframe::ndarray::{Array2, s};
use patchframe::prelude::*;
use patchframe::source::Handle;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

struct Encoder {
    bits: Vec<bool>,
    random: TestRng,
}

impl Encoder {
    fn new(seed: u8) -> Self {
        Self { bits: Vec::new(), random: TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]) }
    }

    fn below(&mut self, limit: usize) -> usize {
        self.random.next_u64() as usize % limit
    }

    fn put(&mut self, value: i64, width: u32) {
        self.bits.extend((0..width).rev().map(|bit| value >> bit.min(63) & 1 == 1));
    }

    fn checksum(&mut self, from: usize, polynomial: i64, width: u32) {
        let sum = self.bits[from..].iter().fold(0, |sum: i64, &bit| {
            let carry = (sum >> (width - 1) & 1 == 1) != bit;
            sum << 1 ^ if carry { polynomial } else { 0 }
        });
        self.put(sum, width);
    }

    fn subframe(&mut self, samples: &[i64], width: u32) {
        let wasted = samples.iter().fold(1 << 3, |all, it| all | it).trailing_zeros();
        let samples: Vec<_> = samples.iter().map(|it| it >> wasted).collect();
        let (kind, weights, shift) = match self.below(4) {
            _ if samples.iter().all(|&it| it == samples[0]) => (0, vec![], 0),
            1 if samples.len() >= 2 => (10, vec![2, -1], 0),
            2 | 3 => {
                let order = 1 + self.below(samples.len().min(32));
                (31 + order, (0..order).map(|_| self.below(16) as i64 - 8).collect(), 9)
            }
            _ => (1, vec![], 0),
        };
        self.put(kind as i64, 7);
        self.put((wasted > 0).into(), 1);
        self.put(1, wasted);
        let plain = [1, samples.len(), weights.len()][kind.min(2)];
        samples[..plain].iter().for_each(|&sample| self.put(sample, width - wasted));
        if kind >= 32 {
            self.put(3 << 5 | shift, 9);
            weights.iter().for_each(|&weight| self.put(weight, 4));
        }
        if kind >= 8 {
            let residual = |at: usize| {
                let terms = weights.iter().zip(samples[..at].iter().rev());
                samples[at] - (terms.map(|(a, b)| a * b).sum::<i64>() >> shift)
            };
            self.residuals(&Vec::from_iter((plain..samples.len()).map(residual)));
        }
    }

    fn residuals(&mut self, residuals: &[i64]) {
        let width = 65 - residuals.iter().fold(0, |all, it| all | it.abs()).leading_zeros();
        self.put(0b01_0000, 6);
        if width < 32 && self.below(4) == 0 {
            self.put(31 << 5 | i64::from(width), 10);
            return residuals.iter().for_each(|&residual| self.put(residual, width));
        }
        // A low parameter makes long codes, and frames larger than their samples.
        let parameter = width.saturating_sub(self.below(9) as u32).min(30);
        self.put(parameter.into(), 5);
        for residual in residuals {
            let folded = residual << 1 ^ residual >> 63;
            self.put(1, (folded >> parameter) as u32 + 1);
            self.put(folded, parameter);
        }
    }

    /// Stereo, in frames of random sizes that carry the numbers of their samples.
    fn file(mut self, audio: &Array2<i64>, width: u32, declared: i64) -> Vec<u8> {
        let header = [(0x664C_6143, 32), (0x8000_0022, 32), (16, 16), (4096, 16), (0, 48)];
        let stream = [(8000, 20), (1, 3), (i64::from(width) - 1, 5), (declared, 36), (0, 128)];
        header.into_iter().chain(stream).for_each(|(value, width)| self.put(value, width));
        let mut at = 0;
        while at < audio.ncols() {
            let end = audio.ncols().min(at + 16 + self.below(60));
            let (start, coupling) = (self.bits.len(), [1, 8, 9, 10][self.below(4)]);
            self.put(0xFF_F960 << 8 | coupling << 4, 32);
            let number = char::from_u32(at as u32).unwrap().to_string();
            number.bytes().for_each(|byte| self.put(byte.into(), 8));
            self.put((end - at - 1) as i64, 8);
            self.checksum(start, 0x07, 8);
            let (left, right) = (audio.slice(s![0, at..end]), audio.slice(s![1, at..end]));
            let (side, mid) = (&left - &right, (&left + &right) >> 1);
            let planes = match coupling {
                1 => [(left, 0), (right, 0)],
                8 => [(left, 0), (side.view(), 1)],
                9 => [(side.view(), 1), (right, 0)],
                _ => [(mid.view(), 0), (side.view(), 1)],
            };
            planes.iter().for_each(|(plane, extra)| self.subframe(&plane.to_vec(), width + extra));
            self.bits.resize(self.bits.len().next_multiple_of(8), false);
            self.checksum(start, 0x8005, 16);
            at = end;
        }
        let byte = |bits: &[bool]| bits.iter().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
        self.bits.chunks(8).map(byte).collect()
    }
}

/// Stretches of full-scale noise, of silence, and of noise whose low bits are unused.
fn recording(seed: u8, width: u32, frames: usize) -> (Array2<f32>, Array2<i64>) {
    let mut random = Encoder::new(seed).random;
    let stored = Array2::from_shape_fn((2, frames), |(_, at)| {
        let noise = random.next_u64() as i64 >> (64 - width);
        [noise, 5, noise & !3][at / 150 % 3]
    });
    (stored.mapv(|it| it as f32 / 2_f32.powi(width as i32 - 1)), stored)
}

#[test]
fn a_file_from_libflac_is_exact() -> Result {
    let expected = Array2::from_shape_fn((2, 10_000), |(channel, at)| {
        ((at * 37 % 4000).abs_diff(2000) + (at * at + channel * at) % 7) as f32 / 32768.0
    });
    let audio = Flac::open(fixture("pattern.flac"))?;
    assert_eq!(audio.load()?, expected);
    assert_eq!(audio.slice(Seconds(1.0)..)?.load()?, expected.slice(s![.., 8000..]));
    Ok(())
}

#[test]
fn excerpts_decode_the_frames_that_they_share_once() -> Result {
    #[derive(Schema)]
    struct Excerpt {
        audio: patchframe::formats::Audio,
    }

    let audio = Flac::open(fixture("pattern.flac"))?;
    let whole = audio.load()?;
    for (step, workers) in [(1, 1), (1, 4), (3, 2), (4100, 1)] {
        let starts = [5000, 0, 4096, 1, 3000, 4095];
        let excerpt = |start| {
            let span = Slice::new(Time(start)..Time(start + 5000))?.step(Time(step))?;
            Ok(Excerpt { audio: audio.slice(span)? })
        };
        let rows =
            Dataset::from_rows(starts.into_iter().map(excerpt).collect::<Result<Vec<_>>>()?)?;
        let loader = rows.batches(1, |c| c.audio).workers(workers);
        for (batch, start) in loader.epoch(0).zip(starts) {
            let start = start as usize;
            let expected = whole.slice(s![.., start..start + 5000; step]);
            assert_eq!(batch?.slice(s![0, .., ..]), expected, "from {start} by {step}");
        }
        if workers == 1 {
            assert_eq!(loader.counters().chunks_decoded, 3);
        }
    }
    Ok(())
}

#[test]
fn every_kind_of_subframe_is_exact_at_every_width() -> Result {
    let folder = Folder::new();
    for (seed, width) in (0..).zip([8, 12, 16, 20, 24, 32, 32]) {
        let (expected, stored) = recording(seed, width, 2000);
        // Every other file leaves out its length.
        let file = Encoder::new(seed).file(&stored, width, [2000, 0][usize::from(seed % 2)]);
        let path = folder.write("a.flac", file);
        for access in ACCESSES {
            let audio = Handle::new(Flac::with(OpenOptions::new().access(access)))?.item(&path);
            assert_eq!(audio.load()?, expected, "{width} bits");
            let sparse = audio.slice(Slice::new(Time(3)..)?.step(Time(199))?)?;
            assert_eq!(sparse.load()?, expected.slice(s![.., 3..;199]));
        }
    }
    Ok(())
}

#[test]
fn it_keeps_the_source_contract() {
    let file = Encoder::new(1).file(&recording(1, 16, 400).1, 16, 400);
    assert_format_contract(Flac::default(), &Folder::new().write("a.flac", file));
}

#[test]
fn only_a_damaged_or_missing_frame_fails() -> Result {
    let (folder, path) = (Folder::new(), fixture("pattern.flac"));
    let (sound, start) = (std::fs::read(&path)?, ..Time(4096));
    let mut altered = sound.clone();
    altered[sound.len() - 100] ^= 4;
    for file in [&altered[..], &sound[..sound.len() - 100]] {
        let audio = Flac::open(folder.write("a.flac", file))?;
        assert_eq!(audio.slice(start)?.load()?, Flac::open(&path)?.slice(start)?.load()?);
        assert_eq!(audio.load().unwrap_err().kind(), ErrorKind::Format);
    }
    Ok(())
}

#[test]
fn a_piece_that_was_copied_out_of_a_file_is_read_as_its_own_frames() -> Result {
    let (folder, path) = (Folder::new(), fixture("pattern.flac"));
    let (file, whole) = (std::fs::read(&path)?, Flac::open(&path)?.load()?);
    let begins = |number| file.windows(5).position(|it| it[..2] == [0xFF, 0xF8] && it[4] == number);
    let frames = [0, 1, 2, 3].map(|number| begins(number).unwrap_or(file.len()));
    for (first, end) in [(0, 2), (1, 2), (1, 3), (2, 3)] {
        let piece = [&file[..frames[0]], &file[frames[first]..frames[end]]].concat();
        let audio = Flac::open(folder.write("a.flac", piece))?;
        let expected = whole.slice(s![.., 4096 * first..(4096 * end).min(10_000)]);
        assert_eq!(audio.load()?, expected);
        assert_eq!(audio.slice(Time(1000)..)?.load()?, expected.slice(s![.., 1000..]));
        assert!(audio.info()?.warnings()[0].to_string().contains("declares 10000"));
    }
    for end in [frames[1], file.len()] {
        let joined = Flac::open(folder.write("a.flac", [&file, &file[frames[0]..end]].concat()));
        crate::support::fails(joined, ErrorKind::Unsupported, &["joined"]);
    }
    // A damaged first frame is not taken for the start of a piece.
    let mut damaged = file.clone();
    damaged[frames[0] + 2] ^= 1;
    let late = Flac::open(folder.write("a.flac", damaged))?.slice(Time(5000)..)?;
    assert_eq!(late.load()?, whole.slice(s![.., 5000..]));
    Ok(())
}

#[test]
fn slightly_irregular_headers_are_read() -> Result {
    let (folder, path) = (Folder::new(), fixture("pattern.flac"));
    let (file, whole) = (std::fs::read(&path)?, Flac::open(&path)?.load()?);
    // The least block, both sizes of blocks, the length, and the mark of the last block of metadata.
    for (at, new) in
        [(8, &[0, 16][..]), (8, &[0; 4]), (24, &[0, 9]), (22, &[99]), (42, &[file[42] & 127])]
    {
        let changed = [&file[..at], new, &file[at + new.len()..]].concat();
        assert_eq!(Flac::open(folder.write("a.flac", changed))?.load()?, whole, "byte {at}");
    }
    Ok(())
}

#[test]
fn a_cut_file_that_states_no_length_warns() -> Result {
    let (folder, file) = (Folder::new(), Encoder::new(2).file(&recording(2, 16, 2000).1, 16, 0));
    assert!(Flac::open(folder.write("a.flac", &file))?.info()?.warnings().is_empty());
    let cut = Flac::open(folder.write("b.flac", &file[..file.len() - 1]))?;
    assert!(cut.info()?.warnings()[0].to_string().contains("may be cut"));
    Ok(())
}

#[test]
fn damage_is_survived() {
    for declared in [0, 100] {
        let file = Encoder::new(2).file(&recording(2, 16, 100).1, 16, declared);
        assert_damage_is_survived("a.flac", &file, (0..70).chain((70..file.len()).step_by(5)));
    }
}
