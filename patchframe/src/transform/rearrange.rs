//! Drops, adds, reorders and renames dimensions.

use super::{Along, Input, Needs, Output, Transform};
use crate::array::{Fill, Strided};
use crate::dims::{Axis, distinct_dims};
use crate::error::{Result, ensure};
use crate::source::derived::Habits;
use crate::source::{AnyLazy, ArrayInfo, Motion};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::Arc;

type Name = Cow<'static, str>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rearrange {
    Squeeze(Name),
    NewAxis(Name),
    Transpose(Vec<Name>),
    Rename(Vec<Name>),
}

pub fn with_first(input: &ArrayInfo, dim: &str, len: usize) -> Result<ArrayInfo> {
    ensure!(input.axis(dim).is_none(), SchemaMismatch, "the array has a dimension `{dim}` already");
    Ok(input.along([(dim, len)].into_iter().chain(input.dims().zip(input.shape.iter().copied()))))
}

pub fn without(input: &ArrayInfo, dim: &str) -> Result<ArrayInfo> {
    input.dim(dim)?;
    Ok(input.along(input.dims().zip(input.shape.iter().copied()).filter(|(own, _)| *own != dim)))
}

fn renamed(input: &ArrayInfo, dims: &[Name]) -> ArrayInfo {
    let mut info = ArrayInfo { dims: dims.to_vec(), named: true, ..input.clone() };
    let rename =
        |dim: &mut Name| input.axis(dim).into_iter().for_each(|axis| dim.clone_from(&dims[axis]));
    if let Some(placement) = info.placement.as_mut().map(Arc::make_mut) {
        placement.scales.iter_mut().for_each(|(dim, _)| rename(dim));
        placement.motions.iter_mut().for_each(|motion| match motion {
            Motion::Line { dim, .. } => rename(dim),
            Motion::Plane { dims, .. } => dims.iter_mut().for_each(rename),
        });
    }
    let keeps = |dim| input.axis(dim) == info.axis(dim);
    ArrayInfo { geotransform: info.geotransform.filter(|_| keeps("y") && keeps("x")), ..info }
}

impl Transform for Rearrange {
    built_in!("rearrange", AnyLazy);
    const HABITS: Habits = Habits::MOVING;

    fn check(&self) -> Result {
        let (Self::Transpose(dims) | Self::Rename(dims)) = self else { return Ok(()) };
        distinct_dims(&dims.iter().cloned().map(Axis::samples).collect::<Vec<_>>())
    }

    fn along(&self, dim: &str) -> Along {
        match self {
            Self::Squeeze(own) | Self::NewAxis(own) if own == dim => Along::Whole,
            Self::Rename(_) => Along::Mapped,
            _ => Along::Near(0),
        }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let input = &inputs[0];
        if let Self::Transpose(dims) | Self::Rename(dims) = self {
            let (own, given) = (input.dims.join(", "), dims.join(", "));
            ensure!(
                dims.len() == input.dims.len(),
                SchemaMismatch,
                "the array has the dimensions ({own}), so it cannot have ({given})"
            );
        }
        match self {
            Self::Squeeze(dim) => {
                let len = input.length(dim)?;
                ensure!(
                    len == 1,
                    Shape,
                    "`{dim}` is {len} long, and only a dimension of length 1 is squeezed"
                );
                without(input, dim)
            }
            Self::NewAxis(dim) => with_first(input, dim, 1),
            Self::Transpose(dims) => {
                let lens = dims.iter().map(|dim| Ok((&**dim, input.length(dim)?)));
                Ok(input.along(lens.collect::<Result<Vec<_>>>()?))
            }
            Self::Rename(dims) => Ok(renamed(input, dims)),
        }
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        if let Self::Rename(_) = self {
            needs.parts[0] = needs.area.into();
        }
        Ok(())
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        let (info, result) = (input.info(), output.info());
        output.0.rearrange(&input.0[0], |from, to| {
            let own = from.strided();
            let strides =
                result.dims().map(|dim| info.axis(dim).map_or(0, |axis| own.strides[axis]));
            to.copy_from(&Strided { strides: strides.collect(), ..own });
            Ok(())
        })
    }

    fn label(&self) -> &'static str {
        match self {
            Self::Squeeze(_) => "squeeze",
            Self::NewAxis(_) => "new_axis",
            Self::Transpose(_) => "transpose",
            Self::Rename(_) => "with_dims",
        }
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }

    fn is_identity(&self, inputs: &[ArrayInfo], result: &ArrayInfo) -> bool {
        matches!(self, Self::Rename(_)) || inputs[0].dims == result.dims
    }
}
