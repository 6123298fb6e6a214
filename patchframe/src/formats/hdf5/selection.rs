//! The elements that one side of a virtual dataset's mapping selects.

use crate::array::Run;
use crate::error::{Error, Result, bail, ensure, error};
use crate::formats::fields::Fields;
use crate::limits;

/// Along each dimension, ascending runs that lie apart. Every combination of them is selected.
pub type Product = Vec<Vec<Run>>;

pub enum Selection {
    Nothing,
    All,
    Some(Product),
}

fn too_large() -> Error {
    error!(Format, "a virtual dataset selects elements past any end")
}

impl Selection {
    /// No dimension may have more than `most` runs.
    pub fn parse(fields: &mut Fields<'_>, most: usize) -> Result<Self> {
        let (kind, version) = (fields.uint(4)?, fields.uint(4)?);
        let (is_regular, width) = match (kind, version) {
            (0 | 3, 1) => {
                return fields.skip(8).map(|_| if kind == 0 { Self::Nothing } else { Self::All });
            }
            (2, 1) => fields.skip(8).map(|_| (false, 4))?,
            (2, 2) => (fields.take(5)?[0] & 1 != 0, 8),
            (2, 3) => (fields.byte()? & 1 != 0, fields.size(1)?),
            _ => {
                bail!(Unsupported, "HDF5's selection {kind} of version {version} is not supported")
            }
        };
        let rank = fields.size(4)?;
        let is_sound = matches!(width, 2 | 4 | 8) && (1..=limits::DIMENSIONS).contains(&rank);
        ensure!(is_sound, Format, "a selection has {rank} dimensions of {width} bytes");
        let product: Product = match is_regular {
            true => (0..rank).map(|_| regular(fields, width, most)).collect::<Result<_>>()?,
            false => listed(fields, rank, width)?,
        };
        Ok(if product.iter().any(Vec::is_empty) { Self::Nothing } else { Self::Some(product) })
    }
}

fn regular(fields: &mut Fields<'_>, width: usize, most: usize) -> Result<Vec<Run>> {
    let [start, step, count, block] = [(); 4].map(|()| fields.size(width));
    let (start, step, count, block) = (start?, step?, count?, block?);
    let unlimited = (u64::MAX >> (64 - 8 * width)) as usize;
    let is_bounded = count != unlimited && block != unlimited;
    ensure!(
        is_bounded,
        Unsupported,
        "virtual datasets with unlimited selections are not supported"
    );
    let Some(steps) = count.checked_sub(1).filter(|_| block > 0) else { return Ok(Vec::new()) };
    let end = step.checked_mul(steps).and_then(|span| span.checked_add(start)?.checked_add(block));
    let end = end.filter(|&end| end <= isize::MAX as usize).ok_or_else(too_large)?;
    ensure!(steps == 0 || step >= block, Format, "the blocks of a selection overlap");
    Ok(match () {
        () if steps == 0 || step == block => vec![(start..end).into()],
        () if block == 1 => vec![Run { start, len: count, step }],
        () if count > most => bail!(Limit, "a selection has more than {most} blocks"),
        () => (start..end).step_by(step).map(|first| (first..first + block).into()).collect(),
    })
}

/// Old versions list every block, even of a plain stride.
fn listed(fields: &mut Fields<'_>, rank: usize, width: usize) -> Result<Product> {
    let count = fields.size(width)?;
    let mut ranges = vec![Vec::new(); rank];
    for block in fields.take(count.saturating_mul(2 * rank * width))?.chunks(2 * rank * width) {
        let number = |at: usize| Fields::little_endian(&block[at * width..]).size(width);
        for (axis, ranges) in ranges.iter_mut().enumerate() {
            let (first, last) = (number(axis)?, number(rank + axis)?);
            let is_sound = first <= last && last < isize::MAX as usize;
            ranges.push(is_sound.then_some((first, last)).ok_or_else(too_large)?);
        }
    }
    for ranges in &mut ranges {
        ranges.sort_unstable();
        ranges.dedup();
    }
    let combinations = ranges.iter().try_fold(1, |all: usize, it| all.checked_mul(it.len()));
    let are_apart = ranges.iter().all(|ranges| ranges.is_sorted_by(|a, b| a.1 < b.0));
    let is_product = are_apart && combinations == Some(count);
    ensure!(
        is_product,
        Unsupported,
        "virtual datasets with irregular selections are not supported"
    );
    let runs = |ranges: Vec<(usize, usize)>| {
        let mut runs: Vec<Run> = Vec::new();
        for (first, last) in ranges {
            match runs.last_mut().filter(|_| first == last) {
                Some(run) if run.len == 1 => (run.len, run.step) = (2, first - run.start),
                Some(run) if first - run.at(run.len - 1) == run.step => run.len += 1,
                _ => runs.push((first..last + 1).into()),
            }
        }
        runs
    };
    Ok(ranges.into_iter().map(runs).collect())
}
