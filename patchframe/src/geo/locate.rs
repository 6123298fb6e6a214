//! Says where an array lies, and changes no element.

use super::Crs;
use super::plane::Affine;
use crate::array::Fill;
use crate::error::{Result, bail, ensure};
use crate::source::{AnyLazy, ArrayInfo, Portable};
use crate::transform::{Along, Input, Output, Transform};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Locate {
    Crs(Crs),
    Geotransform([f64; 6]),
}

impl Transform for Locate {
    const NAME: &str = "patchframe.locate";
    type Capability = Portable;
    type Input = AnyLazy;
    type Output = AnyLazy;

    fn check(&self) -> Result {
        match self {
            Self::Crs(crs) => {
                ensure!(!crs.is_pixels(), InvalidArgument, "pixels are no system for a raster");
                Ok(())
            }
            Self::Geotransform(own) => Affine::of_geotransform(*own).inverse().map(drop),
        }
    }

    fn along(&self, _: &str) -> Along {
        Along::Near(0)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        Ok(match self {
            Self::Crs(crs) => inputs[0].clone().with_reference_system(Some(crs.text())),
            Self::Geotransform(own) => inputs[0].clone().with_geotransform(*own),
        })
    }

    fn run(&self, _: Input<'_, AnyLazy>, _: Output<'_, AnyLazy>) -> Result {
        bail!(Unsupported, "an array that only changes its header is read directly")
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }

    fn is_identity(&self, _: &[ArrayInfo], _: &ArrayInfo) -> bool {
        true
    }
}
