//! The same ground in another number of elements.

use super::Filter;
use super::separable::{Pass, convolve};
use crate::array::Fill;
use crate::dims::{Axis, Dimension, X, Y, Z, distinct_dims};
use crate::error::{Result, ensure, error};
use crate::source::derived::Habits;
use crate::source::{AnyLazy, ArrayInfo};
use crate::transform::gather::gather;
use crate::transform::{Along, Input, Needs, Output, Transform};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::Range;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resize {
    pub size: Size,
    pub filter: Filter,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Size {
    Exact(Vec<(Cow<'static, str>, usize)>),
    /// In proportion, with the shorter of `Y` and `X` this long.
    Shortest(usize),
    /// In proportion, and as large as fits in so many rows and columns.
    Inside([usize; 2]),
    /// That of a second input, along `Z`, `Y` and `X`.
    Like,
}

/// Along a longer dimension, a small part must not cost a sum over all that lies before it.
const SUMMED_STEPS: usize = 1 << 15;

/// One dimension, before and after.
#[derive(Clone, Copy)]
struct Stretch {
    old: usize,
    new: usize,
}

impl Stretch {
    /// The element that holds the centre of one.
    fn central(self, at: usize) -> usize {
        (self.place(at).0 as usize).min(self.old - 1)
    }

    /// What `Filter::Nearest` takes for each of `wanted`. Pillow adds up its steps, and their rounding
    /// decides where a centre on a border falls.
    fn nearest(self, wanted: Range<usize>) -> Vec<usize> {
        if self.new > SUMMED_STEPS {
            return wanted.map(|at| self.central(at)).collect();
        }
        let size = self.old as f64 / self.new as f64;
        let centres = std::iter::successors(Some(0.5 * size), |centre| Some(centre + size));
        centres
            .take(wanted.end)
            .skip(wanted.start)
            .map(|it| (it as usize).min(self.old - 1))
            .collect()
    }

    /// An element's centre in the input, and how many elements the filter's unit spans.
    fn place(self, at: usize) -> (f64, f64) {
        let size = self.old as f64 / self.new as f64;
        ((at as f64 + 0.5) * size, size.max(1.0))
    }

    fn window(self, filter: Filter, at: usize) -> Range<i64> {
        let (centre, width) = self.place(at);
        let only = match filter {
            Filter::Nearest => self.nearest(at..at + 1)[0],
            Filter::Area if self.new >= self.old => self.central(at),
            _ => return filter.window(centre, width),
        };
        only as i64..only as i64 + 1
    }
}

impl Resize {
    /// Each axis whose length changes, in order.
    fn stretches(input: &ArrayInfo, result: &ArrayInfo) -> impl Iterator<Item = (usize, Stretch)> {
        let lens = input.shape.iter().zip(&result.shape).map(|(&old, &new)| Stretch { old, new });
        lens.enumerate().filter(|(_, it)| it.old != it.new)
    }

    fn sizes<'a>(&'a self, inputs: &'a [ArrayInfo]) -> Result<Vec<(&'a str, usize)>> {
        let plane = || {
            Ok::<_, crate::Error>(
                [inputs[0].length(Y::NAME)?, inputs[0].length(X::NAME)?]
                    .map(|len| len.max(1) as u128),
            )
        };
        let named = |lens: [u128; 2]| {
            [Y::NAME, X::NAME]
                .into_iter()
                .zip(lens.map(|len| usize::try_from(len.max(1)).unwrap_or(usize::MAX)))
                .collect()
        };
        Ok(match (&self.size, inputs) {
            (Size::Exact(sizes), [_]) => sizes.iter().map(|(dim, len)| (&**dim, *len)).collect(),
            (Size::Shortest(len), [_]) => {
                let lens = plane()?;
                named(lens.map(|own| own * *len as u128 / lens[0].min(lens[1])))
            }
            (Size::Inside(room), [_]) => {
                let (lens, room) = (plane()?, room.map(|len| len as u128));
                let tight = usize::from(room[1] * lens[0] < room[0] * lens[1]);
                named(lens.map(|own| (2 * own * room[tight] + lens[tight]) / (2 * lens[tight])))
            }
            (Size::Like, [own, other]) => {
                let dims =
                    [Z::NAME, Y::NAME, X::NAME].into_iter().filter(|dim| own.axis(dim).is_some());
                dims.filter_map(|dim| Some((dim, other.length(dim).ok()?))).collect()
            }
            _ => {
                return Err(error!(
                    InvalidArgument,
                    "`resize` cannot take {} inputs",
                    inputs.len()
                ));
            }
        })
    }
}

impl Transform for Resize {
    built_in!("resize", Vec<AnyLazy>);
    const HABITS: Habits = Habits { has_guides: true, ..Habits::USUAL };

    fn check(&self) -> Result {
        match &self.size {
            Size::Exact(sizes) => distinct_dims(
                &sizes.iter().map(|(dim, _)| Axis::samples(dim.clone())).collect::<Vec<_>>(),
            ),
            Size::Shortest(0) => Err(error!(InvalidArgument, "a size must be at least 1, not 0")),
            _ => Ok(()),
        }
    }

    fn along(&self, dim: &str) -> Along {
        let is_resized = match &self.size {
            Size::Exact(sizes) => sizes.iter().any(|(own, _)| own == dim),
            Size::Shortest(_) | Size::Inside(_) => [Y::NAME, X::NAME].contains(&dim),
            Size::Like => [Z::NAME, Y::NAME, X::NAME].contains(&dim),
        };
        if is_resized { Along::Mapped } else { Along::Near(0) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let sizes = self.sizes(inputs)?;
        let is_countable = sizes.iter().all(|(_, len)| i64::try_from(*len).is_ok());
        ensure!(is_countable, Limit, "the resized array is too large");
        let info =
            sizes.iter().try_fold(inputs[0].clone(), |info, (dim, len)| info.resized(dim, *len))?;
        self.filter.suiting(&inputs[0])?;
        if let [_, other] = inputs
            && let Some(how) =
                info.grid_difference(other, &sizes.iter().map(|size| size.0).collect::<Vec<_>>())?
        {
            return Err(error!(Shape, "{how}").between([0, 1]));
        }
        Ok(info)
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        let (input, filter) = (&needs.inputs()[0], self.filter.suiting(&needs.inputs()[0])?);
        (1..needs.inputs().len()).for_each(|guide| needs.skip(guide));
        needs.parts[0] = needs.area.into();
        for (axis, stretch) in Self::stretches(input, needs.result()) {
            let Range { start, end } = needs.area[axis].bounds();
            needs.read(
                0,
                &input.dims[axis],
                stretch.window(filter, start).start..stretch.window(filter, end - 1).end,
            )?;
        }
        Ok(())
    }

    fn run(
        &self,
        input: Input<'_, Self::Input>,
        Output(mut output, _): Output<'_, AnyLazy>,
    ) -> Result {
        let (block, area) = (&input.0[0], output.area);
        let (filter, stretches) =
            (self.filter.suiting(block.info)?, Self::stretches(block.info, output.info));
        if filter == Filter::Nearest {
            let picks = |(axis, stretch): (usize, Stretch)| {
                let nearest = stretch.nearest(area[axis].bounds()).into_iter();
                (axis, nearest.map(|from| Some(from - block.area[axis].start)).collect())
            };
            return gather(block, &stretches.map(picks).collect::<Vec<_>>(), None, &mut output);
        }
        let pass = |(axis, stretch): (usize, Stretch)| {
            let weight = |at, from| {
                let (centre, width) = stretch.place(at);
                filter.weight(from, centre, width)
            };
            Pass::new(
                axis,
                area[axis].bounds(),
                block.area[axis].bounds(),
                |at| (stretch.window(filter, at), stretch.central(at)),
                weight,
            )
        };
        convolve(block, &stretches.map(pass).collect::<Vec<_>>(), &mut output)
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }

    fn is_identity(&self, inputs: &[ArrayInfo], result: &ArrayInfo) -> bool {
        inputs[0].shape == result.shape
    }
}
