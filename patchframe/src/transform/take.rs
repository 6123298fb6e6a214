//! Chosen positions along one dimension, such as some bands.

use super::gather::{bounds, gather};
use super::{Along, Input, Needs, Output, Transform};
use crate::array::Fill;
use crate::error::{Result, ensure, error};
use crate::source::derived::Habits;
use crate::source::{AnyLazy, ArrayInfo};
use num_integer::Integer;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Take {
    pub dim: Cow<'static, str>,
    pub picks: Picks,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Picks {
    Positions(Vec<usize>),
    Names(Vec<String>),
}

impl Take {
    fn positions(&self, input: &ArrayInfo) -> Result<Cow<'_, [usize]>> {
        let (dim, is_bands) = (&self.dim, input.band_axis() == Some(input.dim(&self.dim)?));
        let known = if is_bands { input.band_names() } else { &[] };
        let position = |name: &String| {
            let mut found = (0..known.len()).filter(|&at| known[at] == *name);
            let only = found.next().filter(|_| found.next().is_none());
            only.ok_or_else(|| {
                error!(SchemaMismatch, "{name:?} does not name one {dim}; the names are {known:?}")
            })
        };
        match &self.picks {
            Picks::Positions(positions) => Ok(positions.into()),
            Picks::Names(names) => names.iter().map(position).collect(),
        }
    }
}

impl Transform for Take {
    built_in!("take", AnyLazy);
    const HABITS: Habits = Habits::MOVING;

    fn check(&self) -> Result {
        let is_empty = matches!(&self.picks, Picks::Positions(all) if all.is_empty())
            || matches!(&self.picks, Picks::Names(all) if all.is_empty());
        ensure!(!is_empty, InvalidArgument, "nothing is taken along `{}`", self.dim);
        Ok(())
    }

    fn along(&self, dim: &str) -> Along {
        if dim == self.dim { Along::Mapped } else { Along::Near(0) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let (input, dim) = (&inputs[0], &*self.dim);
        let (positions, len) = (self.positions(input)?, input.length(dim)?);
        for at in positions.iter() {
            ensure!(*at < len, OutOfBounds, "there is no {dim} {at} among {len}");
        }
        let lens = |taken| {
            input
                .dims()
                .zip(&input.shape)
                .map(move |(own, &len)| (own, if own == dim { taken } else { len }))
        };
        // By way of another length, so that no rate or place is kept along the dimension.
        let mut info = input.along(lens(usize::MAX)).along(lens(positions.len()));
        if input.band_axis() == input.axis(dim) {
            let bands: Vec<_> = positions.iter().copied().map(Some).collect();
            info.meaning = input.meaning().of_bands(&bands).into();
            let channels = |gap: &crate::source::Discontinuity| {
                let places = (0..positions.len()).filter(|&at| gap.channel == Some(positions[at]));
                let channels: Vec<_> =
                    if gap.channel.is_some() { places.map(Some).collect() } else { vec![None] };
                channels
                    .into_iter()
                    .map(|channel| crate::source::Discontinuity { channel, ..gap.clone() })
                    .collect::<Vec<_>>()
            };
            info.gaps = input
                .gaps
                .iter()
                .filter(|gap| Some(gap.dim) != input.axis(dim))
                .flat_map(channels)
                .collect();
        }
        Ok(info)
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        let input = &needs.inputs()[0];
        let wanted = &self.positions(input)?[needs.wanted(&self.dim)?];
        let range = bounds(wanted.iter().copied());
        needs.read(0, &self.dim, range.clone())?;
        // Bands that are evenly spaced are read without those between them.
        let step = wanted.iter().fold(0, |step, at| (at - range.start as usize).gcd(&step)).max(1);
        let run = &mut needs.parts[0][input.dim(&self.dim)?];
        (run.len, run.step) = (run.len.div_ceil(step), step);
        Ok(())
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        let (axis, positions) = (input.info().dim(&self.dim)?, self.positions(input.info())?);
        let held = input.0[0].area[axis];
        let picks = positions[output.range(&self.dim)?]
            .iter()
            .map(|at| Some((at - held.start) / held.step));
        gather(&input.0[0], &[(axis, picks.collect())], None, &mut output.0)
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }
}
