//! Whole files of speech, to log-mel spectra or to 16 kHz.

use crate::audio::bits::Bits;
use crate::audio::subframe;
use crate::pipeline::{Batch, measure, note, numbered};
use crate::{BATCH, vectorized};
use patchframe::prelude::*;
use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use std::f32::consts::{LN_2, LN_10, PI};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const RATE: usize = 16_000;
const FFT: usize = 400;
const HOP: usize = 160;
const MELS: usize = 80;
const FRAMES: usize = 1000;
const FLAC_BLOCK: usize = 4096;
/// The samples that LAME and then the decoder put before an MP3's sound.
const MP3_DELAY: usize = 576 + 529;

#[derive(Schema)]
struct Listed {
    path: String,
}

fn listed(data: &Path, workload: &str) -> Result<Vec<PathBuf>> {
    let table = Listed::read_parquet(data.join(format!("{workload}.parquet")))?;
    table.rows()?.map(|row| Ok(data.join(row?.path))).collect()
}

/// Appends the mean of a file's channels, and gives their rate.
fn append_mono(path: &Path, out: &mut Vec<f32>) -> usize {
    let file = std::fs::read(path).expect("the file is there");
    if file.starts_with(b"fLaC") { append_flac(&file, out) } else { append_mp3(&file, out) }
}

/// Of 16 bits, in fewer than 2,048 frames.
fn append_flac(file: &[u8], out: &mut Vec<f32>) -> usize {
    let mut info = Bits::new(file, 18);
    let [rate, more_channels, _, samples] = [20, 3, 5, 36].map(|bits| info.unsigned(bits) as usize);
    let (mut at, mut last) = (4, false);
    while !last {
        last = file[at] >= 128;
        at += 4 + Bits::new(file, at + 1).unsigned(24) as usize;
    }
    let [mut first, mut second] = [[0; FLAC_BLOCK]; 2];
    for (number, start) in (0..samples).step_by(FLAC_BLOCK).enumerate() {
        let (len, coupling) = (FLAC_BLOCK.min(samples - start), file[at + 3] >> 4);
        let spelt_length = usize::from(file[at + 2] >> 4).checked_sub(5).filter(|it| *it <= 2);
        let mut bits =
            Bits::new(file, at + 6 + usize::from(number >= 128) + spelt_length.unwrap_or(0));
        subframe::decode(&mut bits, 16 + u32::from(coupling == 9), &mut first[..len]);
        if more_channels > 0 {
            subframe::decode(
                &mut bits,
                16 + u32::from(matches!(coupling, 8 | 10)),
                &mut second[..len],
            );
        }
        at = bits.position() + 2;
        // Twice the mean, from the two channels as they are stored.
        let [of_first, of_second, odd] = match coupling {
            0 => [2, 0, 0],
            8 => [2, -1, 0],
            9 => [1, 2, 0],
            10 => [2, 0, 1],
            _ => [1, 1, 0],
        };
        let mean = |(&a, &b): (&i64, &i64)| {
            (a as i32 * of_first + b as i32 * of_second + (b as i32 & odd)) as f32 / 65536.0
        };
        vectorized(
            #[inline(always)]
            || out.extend(first[..len].iter().zip(&second).map(mean)),
        );
    }
    rate
}

/// With LAME's header in a first frame that holds no sound.
fn append_mp3(mut file: &[u8], out: &mut Vec<f32>) -> usize {
    let tag = file.windows(4).position(|it| it == b"LAME").expect("LAME wrote it");
    let padding = Bits::new(file, tag + 21).unsigned(24) as usize & 0xfff;
    let (mut decoder, mut rate) = (nanomp3_core::Decoder::new(), 0);
    let (mut samples, mut skipped) =
        ([0.0_f32; nanomp3_core::MAX_SAMPLES_PER_FRAME], 1152 + MP3_DELAY);
    while let (used, Ok(frame)) = decoder.decode(file, &mut samples) {
        let kept = skipped.min(frame.samples_produced)..frame.samples_produced;
        (file, skipped, rate) = (&file[used..], skipped - kept.start, frame.sample_rate);
        match frame.channels {
            nanomp3_core::Channels::Mono => out.extend(&samples[kept]),
            _ => out.extend(samples.as_chunks().0[kept].iter().map(|[a, b]| (a + b) / 2.0)),
        }
    }
    out.truncate(out.len() + 529 - padding);
    rate as usize
}

/// Slaney's bands, each as its first bin and the weights from there.
fn mel_bands() -> Vec<(usize, Vec<f32>)> {
    let step = 6.4_f64.ln() / 27.0;
    let hertz = |mel: f64| {
        if mel < 15.0 { mel * 200.0 / 3.0 } else { 1000.0 * (step * (mel - 15.0)).exp() }
    };
    let edge = |at: usize| hertz((15.0 + 8_f64.ln() / step) * at as f64 / (MELS + 1) as f64);
    let band = |at: usize| {
        let ([low, centre, high], width) = ([at, at + 1, at + 2].map(edge), (RATE / FFT) as f64);
        let bins = (low / width) as usize + 1..=(FFT / 2).min((high / width) as usize);
        let weight = |bin: usize| {
            let at = bin as f64 * width;
            let height = ((at - low) / (centre - low)).min((high - at) / (high - centre));
            (height * 2.0 / (high - low)) as f32
        };
        (*bins.start(), bins.map(weight).collect())
    };
    (0..MELS).map(band).collect()
}

/// By the series of atanh, which runs on vectors.
#[inline(always)]
fn log10(value: f32) -> f32 {
    let exponent = (value.to_bits() as i32 - 0.70710677_f32.to_bits() as i32) >> 23;
    let near_one = f32::from_bits((value.to_bits() as i32 - (exponent << 23)) as u32);
    let z = (near_one - 1.0) / (near_one + 1.0);
    let series = 2.0 * z * (1.0 + z * z * (1.0 / 3.0 + z * z * (0.2 + z * z / 7.0)));
    (exponent as f32 * LN_2 + series) / LN_10
}

pub fn log_mel(data: &Path) -> Result {
    let paths = &listed(data, "log_mel")?;
    measure(&numbered(paths.len()), 1, |_| {
        let (fft, bands) = (RealFftPlanner::<f32>::new().plan_fft_forward(FFT), mel_bands());
        let (mut frame, mut bins, mut scratch) =
            (fft.make_input_vec(), fft.make_output_vec(), fft.make_scratch_vec());
        let window = Vec::from_iter((0..FFT).map(|at| (PI * at as f32 / FFT as f32).sin().powi(2)));
        let (mut batch, mut sound) = (Batch::<f32>::new(MELS * FRAMES), Vec::new());
        // Eight frames side by side, so that the bands are summed on vectors.
        let mut powers = [[0.0_f32; 8]; FFT / 2 + 1];
        move |item, sketches: &mut [_]| {
            sound.resize(FFT / 2, 0.0);
            append_mono(&paths[item.file], &mut sound);
            let last = sound.len() - 1;
            (0..FFT / 2).for_each(|at| sound[at] = sound[FFT - at]);
            (1..=FFT / 2).for_each(|back| sound.push(sound[last - back]));
            let out = batch.next_row();
            vectorized(
                #[inline(always)]
                || {
                    for first in (0..FRAMES).step_by(8) {
                        for lane in 0..8 {
                            let samples = sound[(first + lane) * HOP..].iter().zip(&window);
                            frame.iter_mut().zip(samples).for_each(|(to, (a, b))| *to = a * b);
                            _ = fft.process_with_scratch(&mut frame, &mut bins, &mut scratch);
                            powers
                                .iter_mut()
                                .zip(&bins)
                                .for_each(|(to, bin)| to[lane] = bin.norm_sqr());
                        }
                        for ((bin, weights), line) in bands.iter().zip(out.chunks_mut(FRAMES)) {
                            let mut sums = [0.0; 8];
                            for (powers, weight) in powers[*bin..].iter().zip(weights) {
                                sums.iter_mut()
                                    .zip(powers)
                                    .for_each(|(sum, it)| *sum += it * weight);
                            }
                            line[first..first + 8].copy_from_slice(&sums);
                        }
                    }
                    // Positive floats are in the order of their bits.
                    let greatest = out.iter().fold(0, |most, it| it.to_bits().max(most));
                    let floor = (f32::from_bits(greatest) * 1e-8).max(1e-10);
                    out.iter_mut().for_each(|it| *it = (log10(it.max(floor)) + 4.0) / 4.0);
                },
            );
            note(sketches, 0, out);
        }
    })
}

/// Resamples by cutting the spectrum of each 160 ms, of which the outer 10 ms are then dropped.
struct Resampler {
    forward: Arc<dyn RealToComplex<f32>>,
    back: Arc<dyn ComplexToReal<f32>>,
    gains: Vec<f32>,
    samples: Vec<f32>,
    bins: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

impl Resampler {
    fn new(rate: usize) -> Self {
        let mut planner = RealFftPlanner::new();
        let (forward, back) =
            (planner.plan_fft_forward(rate / 100 * 16), planner.plan_fft_inverse(16 * HOP));
        let gain = |bin: usize| {
            let past = ((bin as f32 * 6.25 - 7200.0) / 800.0).clamp(0.0, 1.0);
            (0.5 + 0.5 * (PI * past).cos()) / forward.len() as f32
        };
        let (gains, samples, bins) = (
            (0..=8 * HOP).map(gain).collect(),
            forward.make_input_vec(),
            forward.make_output_vec(),
        );
        let scratch = vec![Complex32::ZERO; forward.get_scratch_len().max(back.get_scratch_len())];
        Self { forward, back, gains, samples, bins, scratch }
    }

    fn run(&mut self, sound: &[f32], out: &mut [f32]) {
        let Self { forward, back, gains, samples, bins, scratch } = self;
        let margin = samples.len() / 16;
        for (number, out) in out.chunks_mut(14 * HOP).enumerate() {
            let before = if number == 0 { margin } else { 0 };
            let rest = &sound[14 * margin * number + before - margin..];
            let end = samples.len().min(before + rest.len());
            samples[..before].fill(0.0);
            samples[before..end].copy_from_slice(&rest[..end - before]);
            samples[end..].fill(0.0);
            _ = forward.process_with_scratch(samples, bins, scratch);
            bins.iter_mut().zip(&*gains).for_each(|(bin, gain)| *bin *= gain);
            _ = back.process_with_scratch(
                &mut bins[..gains.len()],
                &mut samples[..16 * HOP],
                scratch,
            );
            out.copy_from_slice(&samples[HOP..][..out.len()]);
        }
    }
}

/// An item is a whole batch, since its longest sound decides the padding.
pub fn resample(data: &Path) -> Result {
    const LONGEST: usize = 12 * RATE;
    let paths = &listed(data, "resample_speech")?;
    measure(&numbered(paths.len() / BATCH), 2, |_| {
        let (mut batch, mut sound) = (vec![0.0_f32; BATCH * LONGEST], Vec::new());
        let mut resamplers = [44_100, 48_000].map(Resampler::new);
        move |item, sketches: &mut [_]| {
            let mut lengths = [0; BATCH];
            let rows = batch.chunks_mut(LONGEST).zip(&mut lengths);
            for (path, (out, len)) in paths[item.file * BATCH..].iter().zip(rows) {
                sound.clear();
                let rate = append_mono(path, &mut sound);
                *len = sound.len() * RATE / rate;
                resamplers[usize::from(rate == 48_000)].run(&sound, &mut out[..*len]);
            }
            let longest = lengths.into_iter().max().unwrap_or(0);
            for (out, len) in std::hint::black_box(&mut batch).chunks_mut(LONGEST).zip(lengths) {
                out[len..longest].fill(0.0);
                note(sketches, 0, &out[..longest]);
                note(sketches, 1, &[len as u32]);
            }
        }
    })
}
