//! Tiles as one array, each where its coordinates put it.
//!
//! One step joins a few arrays. Many tiles become a tree of such steps over areas that do not
//! overlap, so a window looks at few of them.

use super::ground::{Ground, plane_size};
use super::pixel::{Pixel, with_pixel};
use super::plane::Affine;
use crate::array::Fill;
use crate::error::{Error, Result, ensure, error};
use crate::source::{AnyLazy, ArrayInfo, Portable};
use crate::transform::{Along, Input, Needs, Output, Steps, Transform};
use crate::{Dimension, X, Y, limits};
use ndarray::{ArrayViewMutD, Slice, Zip};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// How far a tile's corners may lie from the grid, in pixels.
const TOLERANCE: f64 = 0.01;
/// So many tiles are joined by one step.
const FEW: usize = 16;
/// More are dealt to at most so many parts along each side.
const PARTS: usize = 6;

/// Columns and rows.
type Area = [Range<i64>; 2];

fn shared(a: &Area, b: &Area) -> Option<Area> {
    let both = [0, 1].map(|axis| a[axis].start.max(b[axis].start)..a[axis].end.min(b[axis].end));
    (!both.iter().any(Range::is_empty)).then_some(both)
}

/// Where a tile lies among the pixels of a grid.
fn area_in(to_pixels: Affine, tile: &ArrayInfo) -> Result<Area> {
    let ground = Ground::of(tile)?;
    let to_grid = ground.to_map.then(to_pixels);
    let corner = to_grid.apply([0.0; 2]).map(f64::round);
    let is_on_grid = |own: [f64; 2]| {
        (0..2).all(|it| (to_grid.apply(own)[it] - corner[it] - own[it]).abs() <= TOLERANCE)
    };
    ensure!(
        ground.pixels().corners().into_iter().all(is_on_grid),
        Shape,
        "their pixels differ in size or lie between each other's; `regrid` every tile to one size"
    );
    let most = limits::MAP_SIDE;
    ensure!(
        corner.iter().all(|it| it.abs() <= most as f64),
        Limit,
        "they lie more than {most} pixels apart"
    );
    Ok([0, 1].map(|axis| corner[axis] as i64..corner[axis] as i64 + ground.size[axis] as i64))
}

fn check_beside(first: &ArrayInfo, tile: &ArrayInfo) -> Result {
    let [own, theirs] =
        [first, tile].map(|it| it.reference_system().unwrap_or_else(|| "no stated system".into()));
    ensure!(
        own == theirs,
        Shape,
        "they are in {own} and {theirs}; `reproject` every tile to one system and size"
    );
    plane_size(tile)?;
    let [own, theirs] = [first, tile].map(|it| {
        let planes = it.dims().zip(it.shape()).take(it.shape().len() - 2);
        format!(
            "{}{}",
            it.dtype(),
            String::from_iter(planes.map(|(dim, len)| format!(", {len} along `{dim}`")))
        )
    });
    ensure!(own == theirs, SchemaMismatch, "one holds {own}, and the other {theirs}");
    let (own, theirs) = (first.band_names(), tile.band_names());
    ensure!(
        own == theirs || own.is_empty() || theirs.is_empty(),
        Conflict,
        "their bands are {own:?} and {theirs:?}; `take_named` the same of each"
    );
    first.check_alike(tile)
}

pub fn mosaic(tiles: &[AnyLazy]) -> Result<AnyLazy> {
    let first =
        tiles.first().ok_or_else(|| error!(InvalidArgument, "a mosaic needs at least one tile"))?;
    let in_tile = |error: Error, names: String| {
        Error::new(error.kind(), format!("{names}: {}", error.message()))
    };
    let header = first.view_info()?;
    let grid = plane_size(&header)
        .and_then(|_| Ground::of(&header))
        .map_err(|it| in_tile(it, format!("{first:?}")))?
        .to_map;
    let (to_pixels, mut placed) = (grid.inverse()?, Vec::new());
    for tile in tiles {
        let own = tile.view_info()?;
        let area = check_beside(&header, &own).and_then(|()| area_in(to_pixels, &own));
        placed.push((tile, area.map_err(|it| in_tile(it, format!("{first:?} and {tile:?}")))?));
    }
    joined(grid, &placed, &[i64::MIN..i64::MAX, i64::MIN..i64::MAX])
}

/// The least part of `limit` that holds what the tiles have in it.
fn joined(grid: Affine, tiles: &[(&AnyLazy, Area)], limit: &Area) -> Result<AnyLazy> {
    let whole: Area = [0, 1].map(|axis| {
        let start = tiles.iter().map(|(_, area)| area[axis].start).min().unwrap_or(0);
        let end = tiles.iter().map(|(_, area)| area[axis].end).max().unwrap_or(0);
        start.max(limit[axis].start)..end.min(limit[axis].end)
    });
    let size = whole.clone().map(|it| it.end - it.start);
    let parts = (tiles.len().div_ceil(FEW) as f64).sqrt().ceil() as i64;
    // Parts smaller than a tile would each get nearly all the tiles.
    let steps = [0, 1].map(|axis| {
        let mean = tiles.iter().map(|(_, it)| it[axis].end - it[axis].start).sum::<i64>()
            / tiles.len() as i64;
        ((size[axis] - 1) / parts.min(PARTS as i64) + 1).max(mean).max(1)
    });
    let mut inputs = Vec::new();
    if steps[0] >= size[0] && steps[1] >= size[1] {
        inputs.extend(tiles.iter().map(|(tile, _)| (*tile).clone()));
    } else {
        for top in whole[1].clone().step_by(steps[1] as usize) {
            for left in whole[0].clone().step_by(steps[0] as usize) {
                let part = [
                    left..whole[0].end.min(left + steps[0]),
                    top..whole[1].end.min(top + steps[1]),
                ];
                let own = Vec::from_iter(
                    tiles.iter().filter(|(_, area)| shared(area, &part).is_some()).cloned(),
                );
                if !own.is_empty() {
                    inputs.push(joined(grid, &own, &part)?);
                }
            }
        }
    }
    let geotransform = Affine::shift(whole.map(|it| it.start as f64)).then(grid).geotransform();
    inputs.remove(0).step_with(Mosaic { size: size.map(|it| it as usize), geotransform }, inputs)
}

/// Each pixel is that of the first input that is valid there.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mosaic {
    size: [usize; 2],
    geotransform: [f64; 6],
}

impl Mosaic {
    fn to_pixels(&self) -> Result<Affine> {
        Affine::of_geotransform(self.geotransform).inverse()
    }

    fn paste<T: Pixel>(
        &self,
        tiles: &[Input<'_, AnyLazy>],
        output: &mut Output<'_, AnyLazy>,
    ) -> Result {
        let (corner, blank) =
            ([output.range(X::NAME)?.start, output.range(Y::NAME)?.start], T::blank(output.info()));
        let mut values = output.values_as::<T>()?;
        let mut valid = values.map(|_| false);
        values.fill(blank);
        for tile in tiles.iter().rev() {
            let own = tile.values_as::<T>()?;
            if own.is_empty() {
                continue;
            }
            let (area, held) = (
                area_in(self.to_pixels()?, tile.info())?,
                [tile.range(X::NAME)?, tile.range(Y::NAME)?],
            );
            let place = [0, 1].map(|it| {
                let start = (area[it].start + held[it].start as i64) as usize - corner[it];
                start..start + held[it].len()
            });
            let (mut values, mut valid) =
                (part(values.view_mut(), &place), part(valid.view_mut(), &place));
            match tile.valid() {
                None => (values.assign(&own), valid.fill(true)).0,
                Some(shown) => Zip::from(values).and(valid).and(own).and(shown).for_each(
                    |to, valid, &from, &shown| {
                        (*to, *valid) = (if shown { from } else { *to }, *valid | shown);
                    },
                ),
            }
        }
        output.valid()?.assign(&valid);
        Ok(())
    }
}

fn part<'a, T>(mut array: ArrayViewMutD<'a, T>, place: &[Range<usize>; 2]) -> ArrayViewMutD<'a, T> {
    let last = array.ndim() - 1;
    array.slice_each_axis_inplace(|it| {
        place.get(last - it.axis.index()).map_or(Slice::from(..), |it| it.clone().into())
    });
    array
}

impl Transform for Mosaic {
    const NAME: &str = "patchframe.mosaic";
    type Capability = Portable;
    type Input = Vec<AnyLazy>;
    type Output = AnyLazy;

    fn along(&self, dim: &str) -> Along {
        if [Y::NAME, X::NAME].contains(&dim) { Along::Mapped } else { Along::Near(0) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let first = &inputs[0];
        with_pixel!(first.dtype(), _T => plane_size(first))?;
        for tile in inputs {
            check_beside(first, tile)?;
            area_in(self.to_pixels()?, tile)?;
        }
        let marker = |it: &ArrayInfo| it.nodata().map(f64::to_bits);
        let nodata = first.nodata().filter(|_| inputs.iter().all(|it| marker(it) == marker(first)));
        Ok(first.regridded(self.size[1], self.size[0], self.geotransform)?.with_nodata(nodata))
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        let (to_pixels, wanted) =
            (self.to_pixels()?, [needs.wanted(X::NAME)?, needs.wanted(Y::NAME)?]);
        for (at, tile) in needs.inputs().iter().enumerate() {
            let [x, .., y, _, _] = tile.geotransform().unwrap_or_default();
            let corner = to_pixels.apply([x, y]).map(|it| it.round() as i64);
            for (axis, dim) in [X::NAME, Y::NAME].into_iter().enumerate() {
                needs.read(
                    at,
                    dim,
                    wanted[axis].start as i64 - corner[axis]
                        ..wanted[axis].end as i64 - corner[axis],
                )?;
            }
        }
        Ok(())
    }

    fn run(&self, input: Input<'_, Self::Input>, mut output: Output<'_, AnyLazy>) -> Result {
        with_pixel!(output.info().dtype(), T => self.paste::<T>(&input.split(), &mut output))
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }
}
