//! Joins arrays along a dimension that they have, or along a new one.

use super::lines::{check_mixable, paired};
use super::rearrange::with_first;
use super::validity::unmarked;
use super::{Along, Input, Needs, Output, Transform};
use crate::array::{Fill, Strided};
use crate::dims::{Dimension, Unit, X, Y};
use crate::error::{Result, ensure, error};
use crate::source::derived::Habits;
use crate::source::meaning::of_band;
use crate::source::validity::flags;
use crate::source::{AnyLazy, ArrayInfo, Discontinuity, Meaning, Role};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::Range;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Concat {
    pub dim: Cow<'static, str>,
    pub is_new: bool,
}

impl Concat {
    /// Where each input lies along the dimension.
    fn places(&self, inputs: &[ArrayInfo]) -> impl Iterator<Item = Range<usize>> {
        inputs.iter().scan(0_usize, |end, input| {
            let start = *end;
            *end = end.saturating_add(if self.is_new {
                1
            } else {
                input.length(&self.dim).unwrap_or(0)
            });
            Some(start..*end)
        })
    }

    /// Refuses an input that does not lie at `place` beside the first, and tells whether its
    /// instants and distances go on from those of the first.
    fn check_beside(
        &self,
        first: &ArrayInfo,
        other: &ArrayInfo,
        place: Range<usize>,
    ) -> Result<bool> {
        let (own, theirs) = (first.dims.join(", "), other.dims.join(", "));
        ensure!(
            first.dims == other.dims,
            SchemaMismatch,
            "their dimensions are ({own}) and ({theirs})"
        );
        let due = if self.is_new {
            first.clone()
        } else {
            first.shifted(&self.dim, place.start as i64, place.len())?
        };
        let is_ground = [Y::NAME, X::NAME].contains(&&*self.dim);
        let dims: Vec<_> = first.dims().filter(|dim| *dim != self.dim || is_ground).collect();
        if let Some(how) = due.grid_difference(other, &dims)? {
            return Err(error!(Shape, "{how}"));
        }
        let Some(axis) = first.axis(&self.dim) else { return Ok(true) };
        let along = |info: &ArrayInfo| {
            info.scales
                .iter()
                .filter(|(at, _)| *at == axis)
                .map(|(_, it)| it.clone())
                .collect::<Vec<_>>()
        };
        for scale in along(first) {
            for theirs in along(other).iter().filter(|it| it.unit == scale.unit) {
                let (own, theirs) = (scale.rate, theirs.rate);
                ensure!(
                    own == theirs,
                    Shape,
                    "their rates along `{}` are {own} and {theirs}; `resample` them first",
                    self.dim
                );
            }
        }
        Ok(along(first).len() == along(other).len()
            && due.grid_difference(other, &[&self.dim])?.is_none())
    }
}

/// What the bands of all the inputs mean, one after another.
fn band_meanings(inputs: &[ArrayInfo], places: &[Range<usize>], joined: &mut Meaning) {
    let bands = || {
        inputs
            .iter()
            .zip(places)
            .flat_map(|(input, place)| (0..place.len()).map(move |band| (input, band)))
    };
    let numbers = |list: fn(&Meaning) -> &[f64], usual: f64| {
        let all: Vec<_> = bands()
            .map(|(input, band)| of_band(list(input.meaning()), band).unwrap_or(usual))
            .collect();
        if all.iter().all(|it| *it == usual) { Vec::new() } else { all }
    };
    (joined.coding.scales, joined.coding.offsets) =
        (numbers(|it| &it.coding.scales, 1.0), numbers(|it| &it.coding.offsets, 0.0));
    joined.levels =
        bands().map(|(input, band)| input.levels(band)).collect::<Option<_>>().unwrap_or_default();
    joined.band_names = bands()
        .map(|(input, band)| input.band_names().get(band).cloned().unwrap_or_default())
        .collect();
    if joined.band_names.iter().all(String::is_empty) {
        joined.band_names.clear();
    }
    (joined.alpha_band, joined.is_picture) = (None, false);
}

impl Transform for Concat {
    built_in!("concat", Vec<AnyLazy>);
    const HABITS: Habits = Habits { joins: true, ..Habits::MOVING };

    fn along(&self, dim: &str) -> Along {
        if dim == self.dim { Along::Mapped } else { paired(dim) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let (first, places) = (&inputs[0], self.places(inputs).collect::<Vec<_>>());
        let total = places[places.len() - 1].end;
        let has_markers_of_first = |it: &ArrayInfo| {
            let (own, theirs) = (first.meaning(), it.meaning());
            it.nodata.map(f64::to_bits) == first.nodata.map(f64::to_bits)
                && (&own.missing, own.valid_range) == (&theirs.missing, theirs.valid_range)
        };
        let marked =
            if inputs.iter().all(has_markers_of_first) { first.clone() } else { unmarked(first) };
        let mut info = match self.is_new {
            true => with_first(&marked, &self.dim, total)?,
            false => {
                let mut longer = marked.shifted(&self.dim, 0, total)?;
                longer.placement.clone_from(&first.placement);
                longer
            }
        };
        let axis = info.dim(&self.dim)?;
        let is_bands =
            info.band_axis() == Some(axis) && (!self.is_new || first.band_axis().is_none());
        info.gaps.clear();
        for (at, (input, place)) in inputs.iter().zip(&places).enumerate() {
            // Each band may have a scale of its own.
            let (own, theirs) = (&first.meaning().coding, &input.meaning().coding);
            check_mixable(
                inputs,
                [0, at],
                !is_bands
                    || (&own.palette, own.white_is_zero) != (&theirs.palette, theirs.white_is_zero),
            )?;
            if at > 0
                && !self
                    .check_beside(first, input, place.clone())
                    .map_err(|error| error.between([0, at]))?
            {
                let has_rate = input.sample_rate().is_some();
                info.scales.retain(|(own, scale)| {
                    *own != axis || (scale.unit == Unit::SECONDS && has_rate)
                });
            }
            for gap in &input.gaps {
                let dim = gap.dim + usize::from(self.is_new);
                if dim == axis {
                    let samples = gap.samples.start + place.start..gap.samples.end + place.start;
                    info.gaps.push(Discontinuity { dim, samples, ..gap.clone() });
                } else if self.dim == crate::dims::Channel::NAME {
                    let channels = gap
                        .channel
                        .map_or(place.clone(), |own| place.start + own..place.start + own + 1);
                    info.gaps.extend(channels.map(|it| Discontinuity {
                        dim,
                        channel: Some(it),
                        ..gap.clone()
                    }));
                } else if inputs.iter().all(|it| it.gaps.contains(gap)) && at == 0 {
                    info.gaps.push(Discontinuity { dim, ..gap.clone() });
                }
            }
        }
        let meaning = info.meaning_mut();
        meaning.is_altered = inputs.iter().any(|input| input.meaning().is_altered);
        if inputs.iter().any(ArrayInfo::holds_classes) {
            meaning.role = Role::Classes;
        } else if first.holds_quantities() && !inputs.iter().all(ArrayInfo::holds_quantities) {
            meaning.role = Role::Converted;
        }
        if is_bands {
            band_meanings(inputs, &places, meaning);
        }
        Ok(info)
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        let wanted = needs.wanted(&self.dim)?;
        for (at, place) in self.places(needs.inputs()).enumerate() {
            if place.end <= wanted.start || wanted.end <= place.start {
                needs.skip(at);
            } else if !self.is_new {
                needs.read(
                    at,
                    &self.dim,
                    wanted.start as i64 - place.start as i64..(wanted.end - place.start) as i64,
                )?;
            }
        }
        Ok(())
    }

    fn run(
        &self,
        input: Input<'_, Self::Input>,
        Output(mut output, _): Output<'_, AnyLazy>,
    ) -> Result {
        let (axis, mut start, mut mask) = (output.info.dim(&self.dim)?, 0, None);
        fn placed(mut array: Strided<'_>, is_new: bool) -> Strided<'_> {
            array.strides.insert_many(0, is_new.then_some(0));
            array
        }
        for block in input.0.iter().filter(|block| !block.values.bytes().is_empty()) {
            let place = start..start + if self.is_new { 1 } else { block.values.shape()[axis] };
            output
                .target()
                .part_along(axis, place.clone())
                .copy_from(&placed(block.values.strided(), self.is_new));
            if let Some(valid) = &block.valid {
                let mut all = flags(&mut mask, &output.shape)?.target();
                all.part_along(axis, place.clone())
                    .copy_from(&placed(valid.strided(), self.is_new));
            }
            start = place.end;
        }
        *output.valid = Some(mask);
        Ok(())
    }

    fn label(&self) -> &'static str {
        if self.is_new { "stack" } else { "concat" }
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }
}
