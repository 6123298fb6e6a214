//! Timed events as an array on the time grid of another, which is not read.

use super::{Along, Input, Needs, Output, Transform};
use crate::array::{DType, Fill};
use crate::dims::{Axis, Class, Dimension, Seconds, Time};
use crate::error::{Result, bail, ensure};
use crate::source::derived::Habits;
use crate::source::{AnyLazy, ArrayInfo, Motion, Role};
use bytemuck::cast_slice_mut;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A peak ends this many deviations from its centre, where it is below the precision of `f32`.
const PEAK_REACH: f64 = 6.0;
/// A spectrogram may end this many frames from where its sound does.
const EDGE_FRAMES: f64 = 3.0;
/// Less than this share of an element is rounding.
const SLACK: f64 = 1e-6;

/// Its start and its stop in ticks, which are equal for an instant, and its class.
pub type Event = [i64; 3];

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Drawing {
    MultiHot { classes: usize },
    Numbers { background: i64 },
    Peaks { classes: usize, seconds: f64 },
}

impl Drawing {
    pub fn classes(self) -> Option<usize> {
        match self {
            Self::MultiHot { classes } | Self::Peaks { classes, .. } => Some(classes),
            Self::Numbers { .. } => None,
        }
    }

    pub fn check(self) -> Result {
        let has_classes = self.classes() != Some(0);
        ensure!(has_classes, InvalidArgument, "the number of classes must be at least 1");
        if let Self::Peaks { seconds, .. } = self {
            ensure!(
                seconds > 0.0 && seconds.is_finite(),
                InvalidArgument,
                "a peak's deviation must be above 0 and finite, not {seconds}"
            );
        }
        Ok(())
    }
}

pub fn check_class(class: i64, classes: usize) -> Result<usize> {
    match usize::try_from(class) {
        Ok(class) if class < classes => Ok(class),
        _ => bail!(OutOfBounds, "the class {class} is not in 0..{classes}"),
    }
}

/// How the samples of a file fall along the time of an array that was made from it.
pub struct Timeline {
    info: ArrayInfo,
    /// The array's elements in one of the file's samples, negative if it runs backward.
    stretch: f64,
    /// Where the file begins in the array.
    offset: f64,
    /// The file's samples that the array shows.
    shown: [f64; 2],
}

impl Timeline {
    pub fn of(array: &AnyLazy) -> Result<Self> {
        let mut line = Self::of_view(array)?;
        // A step hides the padding of its input's window, behind which the file may go on.
        for input in timed_inputs(array) {
            if input.resolve()?.is_padded() {
                line.narrow(Self::of_view(input)?.shown);
            }
        }
        Ok(line)
    }

    /// The share of an array's last frame that lies past the end of the sound it was made from.
    pub fn overhang(array: &AnyLazy) -> Result<f64> {
        let mut line = Self::of_view(array)?;
        let [_, end] = line.in_array(line.shown);
        for input in timed_inputs(array) {
            line.narrow(Self::of_view(input)?.shown);
        }
        // Any more than a frame is another sound that was joined on.
        let past = end - line.in_array(line.shown)[1];
        Ok(if line.stretch.abs() < 1.0 && past <= 1.0 + SLACK { past } else { 0.0 })
    }

    fn of_view(array: &AnyLazy) -> Result<Self> {
        let view = array.resolve()?;
        let info = array.info_of(&view)?;
        let real = view.real().nth(info.dim(Time::NAME)?).unwrap_or(0..0);
        let placement = info.placement.clone();
        let mut line = Self { info, stretch: 1.0, offset: 0.0, shown: [f64::MIN, f64::MAX] };
        let motions = placement.iter().flat_map(|placement| &placement.motions);
        for motion in motions.filter(|motion| motion.moves(Time::NAME)) {
            let &Motion::Line { start, more, fewer, len, .. } = motion else {
                bail!(Unsupported, "events cannot follow a turn or a warp of `time`");
            };
            let ratio = more as f64 / fewer as f64;
            line.stretch *= ratio;
            line.offset = (line.offset - start as f64) * ratio;
            line.narrow(line.in_file(0..len));
        }
        line.narrow(line.in_file(real));
        Ok(line)
    }

    fn in_file(&self, elements: Range<usize>) -> [f64; 2] {
        sorted([elements.start, elements.end].map(|at| (at as f64 - self.offset) / self.stretch))
    }

    fn in_array(&self, samples: [f64; 2]) -> [f64; 2] {
        sorted(samples.map(|at| at * self.stretch + self.offset))
    }

    fn narrow(&mut self, [start, stop]: [f64; 2]) {
        let start = self.shown[0].max(start);
        self.shown = [start, self.shown[1].min(stop).max(start)];
    }

    /// An event in the file's samples, and how far its ticks may be off a sample's border.
    fn samples(&self, axis: &Axis, [start, stop, _]: Event) -> Result<([f64; 2], f64)> {
        let at = |ticks| self.info.file_samples(axis, ticks);
        let tick = match axis.unit.is_samples() {
            true => 0.0,
            false => {
                let scale = self.info.file_scale(axis)?;
                scale.rate.to_f64() / scale.unit.ticks.per_unit() as f64
            }
        };
        Ok(([at(start)?, at(stop)?], tick.clamp(SLACK, 0.25)))
    }

    /// Whether any of an event is in view. To touch the view is not enough.
    pub fn shows(&self, axis: &Axis, event: Event) -> Result<bool> {
        let (([start, stop], slack), [first, end]) = (self.samples(axis, event)?, self.shown);
        let start = start + slack;
        Ok(first < end && start < end && start.max(stop - slack) >= first)
    }

    /// Whether both show the same part of a file, but for what framing loses at the ends.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let frames = [self, other].map(|line| line.stretch.abs());
        let slack = if frames[0] == frames[1] { SLACK } else { EDGE_FRAMES };
        let slack = slack / frames[0].min(frames[1]);
        (0..2).all(|end| (self.shown[end] - other.shown[end]).abs() <= slack)
    }

    /// The elements whose middles lie in a range of the array.
    fn covered(range: [f64; 2]) -> Range<usize> {
        let [start, stop] = range.map(|at| (at + 0.5 + SLACK).floor() as usize);
        start..stop
    }

    fn only_shown(&self, elements: Range<usize>) -> Range<usize> {
        let [first, end] = self.in_array(self.shown);
        let (first, end) = ((first + SLACK).floor() as usize, (end - SLACK).ceil() as usize);
        elements.start.max(first)..elements.end.min(end)
    }

    /// The elements whose middles an event covers or, if there is none, the one that holds its own.
    fn elements(&self, axis: &Axis, event: Event) -> Result<Range<usize>> {
        let (samples @ [start, stop], slack) = self.samples(axis, event)?;
        let range = self.in_array(samples);
        let has_middle = (range[0] + 0.5 + SLACK).floor() < (range[1] + 0.5 + SLACK).floor();
        let middle = self.in_array([start.midpoint(stop) + slack; 2])[0].floor();
        Ok(self.only_shown(Self::covered(if has_middle { range } else { [middle, middle + 1.0] })))
    }

    /// The index, with its fraction, of an element that was taken at the middle of an event.
    fn index(&self, axis: &Axis, event: Event) -> Result<f64> {
        let ([start, stop], _) = self.samples(axis, event)?;
        let border = self.in_array([start.midpoint(stop); 2])[0];
        Ok(if self.stretch < 0.0 { border - 1.0 } else { border })
    }
}

/// What an array was made from, and that in turn, as far back as they have `time`.
fn timed_inputs(array: &AnyLazy) -> impl Iterator<Item = &AnyLazy> {
    fn input(cell: &AnyLazy) -> Option<&AnyLazy> {
        let input = cell.item.derived()?.inputs.first()?;
        input.info().ok()?.axis(Time::NAME).map(|_| input)
    }
    std::iter::successors(input(array), |cell| input(cell))
}

fn sorted([a, b]: [f64; 2]) -> [f64; 2] {
    [a.min(b), a.max(b)]
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Frames {
    pub axis: Axis,
    /// Each is drawn over those before it.
    pub events: Vec<Event>,
    pub drawing: Drawing,
}

impl Transform for Frames {
    built_in!("frames", AnyLazy);
    const HABITS: Habits = Habits::MOVING;

    fn check(&self) -> Result {
        self.drawing.check()?;
        let Some(classes) = self.drawing.classes() else { return Ok(()) };
        self.events.iter().try_for_each(|event| check_class(event[2], classes).map(drop))
    }

    fn along(&self, dim: &str) -> Along {
        if dim == Time::NAME { Along::Near(0) } else { Along::Mapped }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let (like, classes) = (&inputs[0], self.drawing.classes());
        like.file_samples(&self.axis, 0)?;
        if let Drawing::Peaks { .. } = self.drawing {
            like.scale(&Axis::of::<Seconds>())?;
        }
        let dims = classes.map(|count| (Class::NAME, count)).into_iter();
        let dims = dims.chain([(Time::NAME, like.length(Time::NAME)?)]);
        let mut info =
            like.computed(if classes.is_some() { DType::F32 } else { DType::I64 }).along(dims);
        (info.gaps, info.overlaps) = (Vec::new(), Vec::new());
        info.meaning_mut().role = Role::Classes;
        Ok(info)
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        needs.skip(0);
        Ok(())
    }

    fn run(&self, input: Input<'_, AnyLazy>, output: Output<'_, AnyLazy>) -> Result {
        let (line, output) = (output.once(|| Timeline::of(input.0[0].cell))?, output.0);
        let (axis, frames) = (&self.axis, output.area[output.area.len() - 1]);
        let places = |elements: Range<usize>| match elements.is_empty() {
            true => 0..0,
            false => frames.within(elements).map_or(0..0, |(places, _)| places),
        };
        *output.valid = Some(None);
        if let Drawing::Numbers { background } = self.drawing {
            let out = cast_slice_mut::<_, i64>(output.bytes);
            out.fill(background);
            for &event in &self.events {
                out[places(line.elements(axis, event)?)].fill(event[2]);
            }
            return Ok(());
        }
        let (classes, out) = (output.area[0].bounds(), cast_slice_mut::<_, f32>(output.bytes));
        out.fill(0.0);
        for &event in self.events.iter().filter(|event| classes.contains(&(event[2] as usize))) {
            let out = &mut out[(event[2] as usize - classes.start) * frames.len..][..frames.len];
            let Drawing::Peaks { seconds, .. } = self.drawing else {
                out[places(line.elements(axis, event)?)].fill(1.0);
                continue;
            };
            let deviation = seconds * line.info.scale(&Axis::of::<Seconds>())?.rate.to_f64();
            let (centre, reach) = (line.index(axis, event)?, PEAK_REACH * deviation);
            let near = (centre - reach).ceil() as usize..(centre + reach + 1.0) as usize;
            for place in places(line.only_shown(near)) {
                let distance = (frames.at(place) as f64 - centre) / deviation;
                out[place] = out[place].max((-0.5 * distance * distance).exp() as f32);
            }
        }
        Ok(())
    }

    fn fill(&self, _: &[Option<Fill>]) -> Option<Fill> {
        match self.drawing {
            Drawing::Numbers { background } => Some(background.into()),
            _ => None,
        }
    }
}
