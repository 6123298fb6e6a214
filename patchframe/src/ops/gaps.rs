//! The gaps and overlaps of a tile array, as datasets.

use crate::dataset::Dataset;
use crate::dims::{Dimension, Slice, Unit};
use crate::error::Result;
use crate::source::Discontinuity;
use crate::tiles::TileArray;
use crate::time::Timestamp;
use patchframe_derive::Schema;

/// A gap or an overlap along the dimension `D`.
#[derive(Schema, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Flaw<D: Dimension> {
    /// The samples concerned. A jump of the clock that skips no index has none.
    pub samples: Slice<D>,
    /// When the first of them is due, if the array has a start time.
    pub start_time: Option<Timestamp>,
    /// When the sample after them is due.
    pub end_time: Option<Timestamp>,
}

impl TileArray {
    /// What was never recorded along one dimension, in order: `archive.gaps(Time)`.
    ///
    /// # Errors
    /// If there is no such dimension.
    pub fn gaps<D: Dimension>(&self, _along: fn(i64) -> D) -> Result<Dataset<Flaw<D>>> {
        self.flaws(self.info()?.gaps())
    }

    /// What was recorded more than once along one dimension, in order.
    ///
    /// # Errors
    /// If there is no such dimension.
    pub fn overlaps<D: Dimension>(&self, _along: fn(i64) -> D) -> Result<Dataset<Flaw<D>>> {
        self.flaws(self.info()?.overlaps())
    }

    fn flaws<D: Dimension>(&self, all: &[Discontinuity]) -> Result<Dataset<Flaw<D>>> {
        let info = self.info()?;
        let dim = info.dim(D::NAME)?;
        let clock = info.scales.iter().find(|(at, scale)| *at == dim && scale.unit == Unit::UTC);
        let time =
            |sample| clock.map(|(_, it)| it.position(sample).map(Timestamp::from_unix_nanos));
        let flaws = all.iter().filter(|flaw| flaw.dim == dim).map(|flaw| {
            let (start, end) = (flaw.samples.start as i64, flaw.samples.end as i64);
            let (start_time, end_time) = (time(start).transpose()?, time(end).transpose()?);
            Ok(Flaw { samples: Slice::new(D::new(start)..D::new(end))?, start_time, end_time })
        });
        Dataset::from_rows(flaws.collect::<Result<Vec<_>>>()?)
    }
}
