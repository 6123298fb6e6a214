//! The spectrum of each frame of a signal: complex, as power, or in mel bands.

use super::frames::{PLANNER, Stft};
use super::lanes::map_lanes;
use super::mel::Mel;
use super::powers::Powers;
use super::shared::{along_time, changed, hertz};
use crate::array::DType;
use crate::dims::{Axis, Dimension, Frequency, Hertz, Position, Rate, Scale, Seconds, Time};
use crate::error::{Error, Result, ensure};
use crate::source::{AnyLazy, ArrayInfo, Motion};
use crate::transform::{Along, Input, Needs, Output, Transform};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::rc::Rc;

const KINDS_KEPT: usize = 8;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Spectrum {
    Complex(Stft),
    Power(Stft),
    Mel(Mel),
}

/// A step, the rate of its input, and what is worked out for them.
type Known = ((Spectrum, f64), Rc<Powers>);

thread_local! {
    static KNOWN: RefCell<Vec<Known>> = const { RefCell::new(Vec::new()) };
}

impl Spectrum {
    fn frames(&self, input: &ArrayInfo) -> Result<Stft> {
        match self {
            Self::Complex(frames) | Self::Power(frames) => Ok(*frames),
            Self::Mel(mel) => mel.frames_at(hertz(input)?),
        }
    }

    fn powers(&self, hertz: f64, frames: Stft) -> Result<Rc<Powers>> {
        KNOWN.with_borrow_mut(|known| {
            if let Some((_, powers)) = known.iter().find(|it| it.0 == (*self, hertz)) {
                return Ok(Rc::clone(powers));
            }
            let triangles =
                if let Self::Mel(mel) = self { mel.triangles(hertz, &frames)? } else { Vec::new() };
            known.truncate(KINDS_KEPT - 1);
            known.insert(0, ((*self, hertz), Rc::new(Powers::new(frames, triangles))));
            Ok(Rc::clone(&known[0].1))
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
        if !matches!(self, Self::Complex(_)) {
            let powers = self.powers(hertz(input.info())?, frames)?;
            return map_lanes::<f32>(&input.0[0], &mut output.0, |lane, results| {
                powers.write((lane.samples, first), wanted.clone(), rows.clone(), results)
            });
        }
        let fft = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(frames.size));
        let (mut frame, mut bins, weights) =
            (fft.make_input_vec(), fft.make_output_vec(), frames.weights());
        map_lanes::<f32>(&input.0[0], &mut output.0, |lane, results| {
            for (at, number) in wanted.clone().enumerate() {
                frames.write_frame(&weights, (lane.samples, first), number, &mut frame);
                fft.process(&mut frame, &mut bins).map_err(Error::other)?;
                let column = results.as_chunks_mut::<2>().0[at..].iter_mut().step_by(wanted.len());
                column.zip(&bins[rows.clone()]).for_each(|(to, bin)| *to = [bin.re, bin.im]);
            }
            Ok(())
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
