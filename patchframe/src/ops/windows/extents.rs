//! The part of each row that windows are planned in.

use crate::column::{Arrays, Slices};
use crate::dataset::Frame;
use crate::dims::{Axes, Axis, Span};
use crate::error::Result;
use crate::expr::{Expr, Func, Node, arena};
use crate::schema::{FieldInfo, Kind, Value};

/// The slices that an array or a slice covers along the axes `A`.
pub fn extent_node<T: Value, A: Axes>(extent: Expr<T>, fields: &[FieldInfo]) -> Result<Node> {
    let extent = arena::node(extent.0)?;
    match T::kind() {
        Kind::Array(_) => extent.then(Func::Extent(A::axes().into())),
        _ => requiring_bounds(&extent, fields),
    }
}

/// Half a pair of bounds is a fault in the data, where a null slice is only an absent one.
fn requiring_bounds(extent: &Node, fields: &[FieldInfo]) -> Result<Node> {
    extent.rewrite(&mut |node| match node.func() {
        Func::Intersect => Ok(None),
        Func::Between(_) => {
            let require = |bound: &Node| {
                bound.clone().then(Func::Required(Some(bound.describe(fields).into())))
            };
            let bounds = node.inputs().iter().map(require).collect::<Result<_>>()?;
            Node::new(node.func().clone(), bounds).map(Some)
        }
        _ => Ok(Some(node.clone())),
    })
}

/// The arrays whose extents `extent` lies within.
pub fn measured_arrays(extent: &Node) -> Vec<Node> {
    match extent.func() {
        Func::Extent(_) => extent.inputs().to_vec(),
        Func::Intersect | Func::Required(_) => {
            extent.inputs().iter().flat_map(measured_arrays).collect()
        }
        _ => Vec::new(),
    }
}

pub struct Extents {
    slices: Slices,
    arrays: Vec<Arrays>,
}

impl Extents {
    /// Refuses, even with no rows, one of `axes` that the extent lacks.
    pub fn new<'a>(
        input: &Frame,
        extent: &Node,
        axes: impl Iterator<Item = &'a Axis>,
    ) -> Result<Self> {
        let slices = input.compute_one(extent)?.as_slices()?.over(axes.cloned().collect())?;
        let arrays = input.compute(&measured_arrays(extent))?;
        let arrays =
            arrays.iter().map(|arrays| arrays.as_arrays().cloned()).collect::<Result<_>>()?;
        Ok(Self { slices, arrays })
    }

    pub fn is_null(&self, row: usize) -> bool {
        self.slices.is_null(row)
    }

    /// Whether the row's extent is null or empty.
    pub fn is_void(&self, row: usize) -> bool {
        let is_empty = |span: Span| span.start >= span.real_stop();
        self.is_null(row) || self.slices.spans.iter().any(|spans| is_empty(spans.get(row)))
    }

    /// The row's extent along the axis at this position, and the gaps in it.
    pub fn along(&self, row: usize, axis: usize) -> Result<(Span, Vec<Span>)> {
        let mut gaps = Vec::new();
        for cell in self.arrays.iter().filter_map(|arrays| arrays.get(row)) {
            gaps.extend(cell.gaps_along(&self.slices.axes[axis])?);
        }
        Ok((self.slices.spans[axis].get(row), gaps))
    }
}
