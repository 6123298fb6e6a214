//! Checks that arrays cut by one slice in samples cover the same ground.

use crate::column::{Arrays, Slices};
use crate::dims::Axis;
use crate::error::{Result, error};
use crate::source::ArrayInfo;

/// How far two grids may lie apart, in elements.
const TOLERANCE: f64 = 0.01;

pub fn check_shared(arrays: &Arrays, others: &Arrays, by: &Slices) -> Result {
    let axes: Vec<_> = by.axes.iter().filter(|axis| axis.unit.is_samples()).collect();
    let mut last_checked = None;
    for row in (0..by.len).filter(|&row| !axes.is_empty() && !by.is_null(row)) {
        let Some((a, b)) = arrays.entry(row).zip(others.entry(row)) else { continue };
        let (a, b) = (&a.item, &b.item);
        if last_checked.replace((a.address(), b.address())) == Some((a.address(), b.address())) {
            continue;
        }
        let check = || match difference(a.info()?, b.info()?, &axes)? {
            Some(how) => {
                let cure = "declare one `uncut`, or slice it with `any_grid`";
                Err(error!(Shape, "one slice cuts {a} and {b}, but {how}; {cure}"))
            }
            None => Ok(()),
        };
        check().map_err(|error| error.at_position(row))?;
    }
    Ok(())
}

fn difference(a: &ArrayInfo, b: &ArrayInfo, axes: &[&Axis]) -> Result<Option<String>> {
    for Axis { dim, .. } in axes {
        let (own, other) = (a.dim(dim)?, b.dim(dim)?);
        let (len, other_len) = (a.shape[own], b.shape[other]);
        if len != other_len {
            return Ok(Some(format!("they have {len} and {other_len} elements along `{dim}`")));
        }
        for (_, scale) in a.scales.iter().filter(|(at, _)| *at == own) {
            let Ok(theirs) = b.scale(&Axis { dim: dim.clone(), unit: scale.unit.clone() }) else {
                continue;
            };
            let element = scale.unit.ticks.per_unit() as f64 / scale.rate.to_f64();
            let apart = |at| -> Result<f64> {
                Ok(scale.position(at)?.abs_diff(theirs.position(at)?) as f64)
            };
            if apart(0)?.max(apart(len as i64)?) > element * TOLERANCE {
                return Ok(Some(format!("their rates or origins differ along `{dim}`")));
            }
        }
    }
    if !axes.iter().any(|axis| axis.dim == "y" || axis.dim == "x") {
        return Ok(None);
    }
    Ok(match (a.epsg.zip(b.epsg), a.geotransform.zip(b.geotransform)) {
        (Some((own, other)), _) if own != other => {
            Some(format!("they are in EPSG:{own} and EPSG:{other}"))
        }
        (_, Some((own, other))) if !same_ground(a, own, other) => {
            Some(format!("their geotransforms are {own:?} and {other:?}"))
        }
        _ => None,
    })
}

/// Whether every corner of the raster lands on one spot under both transforms.
fn same_ground(info: &ArrayInfo, a: [f64; 6], b: [f64; 6]) -> bool {
    let len = |dim| info.dim(dim).map_or(0.0, |dim| info.shape[dim] as f64);
    let pixel = a[1].hypot(a[4]).min(a[2].hypot(a[5]));
    let d: [f64; 6] = std::array::from_fn(|at| a[at] - b[at]);
    [(0.0, 0.0), (len("x"), 0.0), (0.0, len("y")), (len("x"), len("y"))].iter().all(|(x, y)| {
        (d[0] + x * d[1] + y * d[2]).hypot(d[3] + x * d[4] + y * d[5]) <= pixel * TOLERANCE
    })
}
