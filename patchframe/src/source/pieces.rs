//! Reads a view of any size as floats, a bounded piece at a time.

use super::{AnyLazy, Block, ReadContext};
use crate::array::{AnyArray, Run, Runs, ScratchArray, Shape, Working};
use crate::error::{Result, ensure};
use ndarray::ArrayD;

const PIECE_ELEMENTS: usize = 1 << 21;
/// A dimension this short, such as that of bands, is usually stored together.
const SHORT: usize = 16;

impl AnyLazy {
    /// Like [`for_each_block`](Self::for_each_block), with NaN for each invalid element.
    pub(crate) fn for_each_piece(&self, visit: &mut dyn FnMut(&[usize], ArrayD<f64>)) -> Result {
        self.for_each_block(&mut |first, Block { values, valid }| {
            let floats = values.to_floats_or_nan(valid.as_deref().map(AnyArray::bytes));
            visit(first, floats.map_err(|error| self.item.with_context(error))?);
            Ok(())
        })
    }

    /// Gives `visit` pieces that together are the real part of the view, without its padding, each
    /// with the index of its first element in that part. A chunk is decoded once for all of them.
    pub(crate) fn for_each_block(
        &self,
        visit: &mut dyn FnMut(&[usize], Block) -> Result,
    ) -> Result {
        self.check_cut()?;
        let (reader, whole) = (self.item.reader()?, self.resolve()?.region);
        let (dtype, unit) = (reader.info().dtype, reader.decode_unit().or(reader.info().chunks()));
        let context =
            ReadContext { gap_fill: self.padding.fill.as_ref(), ..ReadContext::default() };
        let (_pass, mut pending) = (context.cache.pass(), vec![whole.clone()]);
        while let Some(region) = pending.pop() {
            let shape: Shape = region.iter().map(|run| run.len).collect();
            let elements = shape.iter().fold(1, |count: usize, &len| count.saturating_mul(len));
            if elements > PIECE_ELEMENTS {
                let (axis, at) = cut(&region, unit.unwrap_or_default());
                let run = region[axis];
                for half in [at..run.len, 0..at] {
                    let mut part = Runs::from(&region[..]);
                    part[axis] = Run { start: run.at(half.start), len: half.len(), ..run };
                    pending.push(part);
                }
            } else if elements > 0 {
                let mut values = ScratchArray::new(&shape, dtype)?;
                let valid = self.item.read_masked(&region, &mut values.target(), &context)?;
                let index = |(part, all): (&Run, &Run)| (part.start - all.start) / all.step;
                let first: Shape = region.iter().zip(&whole).map(index).collect();
                visit(&first, Block { values, valid })?;
            }
        }
        Ok(())
    }
}

/// The dimension and the index at which to halve a large region: between two chunks of the shape
/// `unit`, as long as it touches two.
fn cut(region: &[Run], unit: &[usize]) -> (usize, usize) {
    let between_chunks = region.iter().zip(unit).enumerate().find_map(|(axis, (run, &size))| {
        let (first, last) = (run.start.checked_div(size)?, run.at(run.len - 1) / size);
        let border = (first < last).then(|| (first + (last - first).div_ceil(2)) * size)?;
        Some((axis, (border - run.start).div_ceil(run.step)))
    });
    between_chunks.unwrap_or_else(|| {
        let longer_than = |len| region.iter().position(|run| run.len > len);
        let axis = longer_than(SHORT).or(longer_than(1)).expect("the region is large");
        (axis, region[axis].len / 2)
    })
}

impl AnyArray {
    /// With NaN wherever `valid` is zero.
    pub(crate) fn to_floats_or_nan(&self, valid: Option<&[u8]>) -> Result<ArrayD<f64>> {
        let mut floats = self.to_floats()?;
        let flagged = floats.iter_mut().zip(valid.unwrap_or_default());
        flagged.filter(|(_, valid)| **valid == 0).for_each(|(float, _)| *float = f64::NAN);
        Ok(floats)
    }

    pub(crate) fn to_floats(&self) -> Result<ArrayD<f64>> {
        ensure!(!self.dtype().is_complex(), Unsupported, "the array holds complex numbers");
        if self.dtype() == crate::array::DType::Bool {
            return Ok(self.to_array::<bool>()?.mapv(f64::from));
        }
        let mut floats = vec![0.0; self.shape().iter().product()];
        f64::load(self.dtype(), self.bytes(), &mut floats);
        Ok(ArrayD::from_shape_vec(self.shape(), floats)?)
    }
}
