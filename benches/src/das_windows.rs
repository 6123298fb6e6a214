//! Listed windows of many HDF5 files that are read as one array, in order.

use crate::loading::{Check, measure};
use crate::rules::rules;
use crate::{Outcome, inputs};
use patchframe::prelude::*;
use patchframe::tiles::Scan;
use std::path::Path;

pub const SAMPLES: i64 = 1024;
pub const LOCI: i64 = 128;

#[derive(Schema)]
struct Patch {
    window: Slice<(Time, Distance)>,
    #[patchframe(slice_by = window)]
    strain: Lazy<i16, (Time, Distance)>,
}

pub fn run(data: &Path) -> Result<Outcome> {
    let rows = inputs::integer_rows(&data.join("das_windows.parquet"))?;
    measure(Check::InOrder, || {
        let strain = Scan::along("dim_0").files([data.join("das")])?.array().lazy()?;
        let patch = |&[time, distance]: &[i64; 2]| {
            let bounds =
                (Time(time)..Time(time + SAMPLES), Distance(distance)..Distance(distance + LOCI));
            Ok(Patch { window: Slice::new(bounds)?, strain: strain.clone() })
        };
        let patches = Dataset::from_rows(rows.iter().map(patch).collect::<Result<Vec<_>>>()?)?;
        Ok(patches.batches(rules().batch, |c| c.strain))
    })
}
