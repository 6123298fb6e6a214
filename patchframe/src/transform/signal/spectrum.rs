//! The spectrum of each frame of a signal: complex, as power, or in mel bands.

use super::frames::Stft;
use super::lanes::{along_time, changed, hertz, map_lanes};
use super::mel::{Mel, Triangle};
use crate::array::DType;
use crate::array::vector::{transpose, vectorized};
use crate::dims::{Axis, Dimension, Frequency, Hertz, Position, Rate, Scale, Seconds, Time};
use crate::error::{Result, ensure};
use crate::source::{AnyLazy, ArrayInfo, Motion};
use crate::transform::{Along, Input, Needs, Output, Transform};
use num_complex::Complex32;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

/// So many frames are summed into bands side by side, one in each lane of a few vectors.
const TILE: usize = 32;
const TABLES_KEPT: usize = 8;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Spectrum {
    Complex(Stft),
    Power(Stft),
    Mel(Mel),
}

/// What is worked out once for a step at one rate.
struct Tables {
    made_for: (Spectrum, f64),
    weights: Vec<f32>,
    triangles: Vec<Triangle>,
}

thread_local! {
    static TABLES: RefCell<Vec<Rc<Tables>>> = const { RefCell::new(Vec::new()) };
}

impl Spectrum {
    fn frames(&self, input: &ArrayInfo) -> Result<Stft> {
        match self {
            Self::Complex(frames) | Self::Power(frames) => Ok(*frames),
            Self::Mel(mel) => mel.frames_at(hertz(input)?),
        }
    }

    fn tables(&self, hertz: f64, frames: &Stft) -> Result<Rc<Tables>> {
        TABLES.with_borrow_mut(|known| {
            if let Some(tables) = known.iter().find(|it| it.made_for == (*self, hertz)) {
                return Ok(Rc::clone(tables));
            }
            let triangles =
                if let Self::Mel(mel) = self { mel.triangles(hertz, frames)? } else { Vec::new() };
            known.truncate(TABLES_KEPT - 1);
            known.insert(
                0,
                Rc::new(Tables { made_for: (*self, hertz), weights: frames.weights(), triangles }),
            );
            Ok(Rc::clone(&known[0]))
        })
    }

    /// How many bins or bands there are, and their frequencies. The bands divide their span evenly.
    fn scale(&self, input: &ArrayInfo, frames: &Stft) -> Result<(usize, Scale)> {
        let (unit, rate) = (Axis::of::<Hertz>().unit, input.scale(&Axis::of::<Seconds>())?.rate);
        let Self::Mel(mel) = self else {
            let per_hertz = Rate::new(rate.units(), rate.samples())?
                .times(Rate::new(frames.size as u64, 1)?)?;
            return Ok((frames.bins(), Scale::new(unit, per_hertz, 0)));
        };
        let (curve, [low, high]) = mel.span(rate.to_f64())?;
        let per_mel =
            Rate::new(mel.bands as u64 * 1_000_000_000, ((high - low) * 1e9).round() as u64)?;
        Ok((mel.bands, Scale { curve, ..Scale::new(unit, per_mel, curve.hertz(low).to_ticks()?) }))
    }

    /// Writes `rows` of the powers in `tile`, which has a line of bins for each of `count` frames.
    fn write_tile(
        triangles: &[Triangle],
        tile: &[f32],
        count: usize,
        turned: &mut [f32],
        rows: Range<usize>,
        to: &mut [f32],
        stride: usize,
    ) {
        let bins = turned.len() / TILE;
        transpose(tile, bins, turned, TILE, [TILE, bins]);
        let powers = turned.as_chunks::<TILE>().0;
        vectorized(
            #[inline(always)]
            || {
                for (row, to) in rows.zip(to.chunks_mut(stride)) {
                    let Some((first, weights)) = triangles.get(row) else {
                        to[..count].copy_from_slice(&powers[row][..count]);
                        continue;
                    };
                    let mut sums = [0.0; TILE];
                    for (powers, weight) in powers[*first..].iter().zip(weights) {
                        sums = std::array::from_fn(|frame| sums[frame] + powers[frame] * weight);
                    }
                    to[..count].copy_from_slice(&sums[..count]);
                }
            },
        );
    }
}

impl Transform for Spectrum {
    built_in!("spectrum", AnyLazy);

    fn check(&self) -> Result {
        match self {
            Self::Complex(frames) | Self::Power(frames) => frames.check(),
            Self::Mel(mel) => mel.check(),
        }
    }

    fn along(&self, dim: &str) -> Along {
        let spans_item = match self {
            Self::Complex(frames) | Self::Power(frames) => frames.spans_item(),
            Self::Mel(mel) => mel.spans_item(),
        };
        match dim {
            Frequency::NAME => Along::Mapped,
            _ => along_time(dim, if spans_item { Along::Stretched } else { Along::Mapped }),
        }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let (input, frames) = (&inputs[0], self.frames(&inputs[0])?);
        ensure!(
            input.axis(Frequency::NAME).is_none(),
            SchemaMismatch,
            "the array is a spectrogram already"
        );
        let mut info = changed(input, self.label())?;
        let (time, len) = (input.dim(Time::NAME)?, frames.count(input.length(Time::NAME)?));
        let (rows, scale) = self.scale(input, &frames)?;
        // Labels in seconds stay where they are, so this is no move.
        let framed = Motion::Line {
            dim: Time::NAME.into(),
            start: 0,
            more: 1,
            fewer: frames.hop as u64,
            len,
        };
        info.follow(framed)?.scales.push((Frequency::NAME.into(), scale.clone()));
        let mut dims: Vec<_> = info.dims().zip(info.shape.iter().copied()).collect();
        dims.insert(time, (Frequency::NAME, rows));
        let mut info = info.along(dims);
        info.scales.push((time, scale));
        info.dtype = if let Self::Complex(_) = self { DType::C64 } else { DType::F32 };
        Ok(info)
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        let (frames, wanted) = (self.frames(&needs.inputs()[0])?, needs.wanted(Time::NAME)?);
        let (start, end) = (frames.samples(wanted.start).start, frames.samples(wanted.end - 1).end);
        // A frame that passes an end sees one sample more in the mirror than it has on this side.
        needs.read(0, Time::NAME, start - 2..end + 2)
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        let (frames, first) = (self.frames(input.info())?, input.range(Time::NAME)?.start);
        let (wanted, rows) = (output.range(Time::NAME)?, output.range(Frequency::NAME)?);
        let (tables, bins) = (self.tables(hertz(input.info())?, &frames)?, frames.bins());
        let (mut tile, mut turned) = (vec![0.0; TILE * bins], vec![0.0; TILE * bins]);
        map_lanes::<f32>(&input.0[0], &mut output.0, |lane, results| {
            let mut done = 0;
            frames.for_each_spectrum(
                &tables.weights,
                (lane.samples, first),
                wanted.clone(),
                |spectrum| {
                    let (slot, at) = (done % TILE, done);
                    done += 1;
                    if let Self::Complex(_) = self {
                        let column =
                            results.as_chunks_mut::<2>().0[at..].iter_mut().step_by(wanted.len());
                        return column
                            .zip(&spectrum[rows.clone()])
                            .for_each(|(to, bin)| *to = [bin.re, bin.im]);
                    }
                    vectorized(
                        #[inline(always)]
                        || {
                            tile[slot * bins..]
                                .iter_mut()
                                .zip(spectrum)
                                .for_each(|(power, bin)| *power = Complex32::norm_sqr(bin))
                        },
                    );
                    if slot + 1 == TILE || done == wanted.len() {
                        Self::write_tile(
                            &tables.triangles,
                            &tile,
                            slot + 1,
                            &mut turned,
                            rows.clone(),
                            &mut results[at - slot..],
                            wanted.len(),
                        );
                    }
                },
            )
        })
    }

    fn label(&self) -> &'static str {
        match self {
            Self::Complex(_) => "stft",
            Self::Power(_) => "spectrogram",
            Self::Mel(_) => "mel_spectrogram",
        }
    }
}
