//! Whether tile arrays can be joined into one.

use super::ground::{self, APART};
use super::manifest::Manifest;
use super::splice::{self, Piece};
use super::{TileArray, meaning};
use crate::array::describe_shape;
use crate::error::{Result, bail, ensure, error};
use crate::source::ArrayInfo;

/// The number of `dim`, if the arrays agree in type and in their other lengths.
pub fn dim(arrays: &[&TileArray], dim: &str) -> Result<usize> {
    let first = arrays.iter().find(|array| array.outline().named).or(arrays.first());
    let first = first.ok_or_else(|| error!(InvalidArgument, "there are no arrays to join"))?;
    let (due, number) = (first.outline(), first.dim(dim)?.0);
    for (at, has) in arrays.iter().map(|array| array.outline()).enumerate() {
        let describe = |it: &ArrayInfo| {
            format!("{} {} ({})", it.dtype, describe_shape(&it.shape), it.dims.join(", "))
        };
        let fits = |other: usize| other == number || has.shape[other] == due.shape[other];
        let alike = has.dtype == due.dtype && (!has.named || has.dims == due.dims);
        ensure!(
            alike && has.shape.len() == due.shape.len() && (0..due.shape.len()).all(fits),
            Shape,
            "array {at} is {}, which cannot be joined along `{dim}` to {}",
            describe(has),
            describe(due)
        );
    }
    Ok(number)
}

/// `array 1 (/data/b.tif)`
fn name(arrays: &[&TileArray], at: usize) -> String {
    let file = arrays[at].manifest().first_tile();
    file.map_or_else(|| format!("array {at}"), |file| format!("array {at} ({file})"))
}

/// Refuses arrays whose values are unlike, or whose places do not suit the `pieces` along `dim`.
pub fn check_headers(arrays: &[&TileArray], dim: usize, pieces: &[Piece]) -> Result {
    let names = |pair: [usize; 2]| pair.map(|at| name(arrays, at));
    let (mut system, mut measured) = (None, vec![None; arrays[0].shape().len()]);
    for (at, info) in arrays.iter().map(|array| array.outline()).enumerate() {
        meaning::check_alike([arrays[0].outline(), info], dim, || names([0, at]))?;
        if let Some(own) = ground::system(info) {
            let (first, system) = system.get_or_insert_with(|| (at, own.clone()));
            ground::check_system([system, &own], || names([*first, at]))?;
        }
        for (other, _) in info.scales.iter().filter(|(other, _)| *other != dim && info.named) {
            // One that has a rate and no start would agree with any.
            let count =
                |at: usize| arrays[at].outline().scales.iter().filter(|it| it.0 == *other).count();
            let first = measured[*other].get_or_insert(at);
            let unplaced =
                |at: usize| ArrayInfo { geotransform: None, ..arrays[at].outline().clone() };
            if let Some(how) =
                unplaced(*first).grid_difference(&unplaced(at), &[&info.dims[*other]])?
            {
                let [one, other] = names([*first, at]);
                bail!(Conflict, "{one} and {other} cannot lie side by side, since {how}");
            }
            *first = if count(at) > count(*first) { at } else { *first };
        }
    }
    let parts: Vec<_> = arrays.iter().map(|array| array.manifest()).collect();
    let Err(pair) = splice::ground(&parts, dim, pieces) else { return Ok(()) };
    let [ours, theirs] = pair.map(|at| arrays[at].outline().geotransform.unwrap_or_default());
    let ([one, other], is_along_ground) =
        (names(pair), parts[pair[0]].header.ground_step(dim).is_some());
    let how = if is_along_ground { "do not abut in the order given" } else { "lie apart" };
    bail!(
        Conflict,
        "{one} and {other} {how}, with the geotransforms {ours:?} and {theirs:?}; {APART}"
    )
}

/// Refuses arrays with uneven clocks, whose tiles have come side by side at different times.
pub fn check_clocks(arrays: &[&TileArray], dim: usize, joined: &Manifest) -> Result {
    for other in (0..arrays[0].shape().len()).filter(|&other| other != dim) {
        let Some((at, pair)) = joined.clash_of_clocks(other)? else { continue };
        let name = joined.header.dim_name(other);
        bail!(
            Conflict,
            "{} and {} cannot lie side by side, since they are of different times at {name}={at}; \
             slice each array to the times that they share",
            pair[0],
            pair[1]
        );
    }
    Ok(())
}
