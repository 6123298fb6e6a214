//! The coordinates of a fibre-optic recording, whatever its container.

use super::Dialect;
use crate::array::DType;
use crate::dims::{Coordinate, Dimension, Distance, Metres, Position, Rate, Scale, Time, Unit};
use crate::error::{Result, error};
use crate::source::ArrayInfo;
use crate::time::Timestamp;

/// When and where the samples of a recording were taken.
#[derive(Clone, Copy)]
pub struct Fibre {
    pub rate: Rate,
    pub start: Timestamp,
    /// The metres to the first locus and between loci, if they are evenly spaced.
    pub loci: Option<(f64, f64)>,
}

impl Fibre {
    pub fn info(self, dialect: Dialect, shape: [usize; 2], dtype: DType) -> Result<ArrayInfo> {
        let mut info = ArrayInfo::new([Time::NAME, Distance::NAME], &shape, dtype);
        info.set_clock(0, self.rate, Some(self.start));
        if let Some((first, step)) = self.loci {
            let (Ok(origin), Ok(rate)) = (first.to_ticks(), Rate::try_from(step.recip())) else {
                return Err(error!(Format, "loci cannot lie every {step} m from {first} m"));
            };
            info.scales.push((1, Scale::new(Unit::new(Metres::UNIT, f64::TICKS), rate, origin)));
        }
        info.attributes.insert("dialect".into(), dialect.name().into());
        Ok(info)
    }
}

/// A rate that a header gives in hertz.
pub fn sample_rate(hertz: f64) -> Result<Rate> {
    Rate::try_from(hertz).map_err(|_| error!(Format, "the sample rate cannot be {hertz} Hz"))
}
