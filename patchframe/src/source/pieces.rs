//! Reads a view of any size as floats, a bounded piece at a time.

use super::{AnyLazy, ReadContext};
use crate::array::{AnyArray, DType, Run, Runs, Shape};
use crate::error::{Result, bail};
use ndarray::ArrayD;
use num_traits::AsPrimitive;

const PIECE_ELEMENTS: usize = 1 << 21;

impl AnyLazy {
    /// Gives `visit` pieces that together are the real part of the view, without its padding.
    /// No piece is cut along the dimension numbered `whole`.
    pub(crate) fn for_each_piece(
        &self,
        whole: Option<usize>,
        visit: &mut dyn FnMut(ArrayD<f64>),
    ) -> Result {
        let (dtype, mut pending) = (self.info()?.dtype, vec![self.resolve()?.region]);
        let context =
            ReadContext { gap_fill: self.padding.fill.as_ref(), ..ReadContext::default() };
        while let Some(region) = pending.pop() {
            let shape: Shape = region.iter().map(|run| run.len).collect();
            let elements: usize = shape.iter().product();
            let splittable = (0..shape.len()).find(|&axis| Some(axis) != whole && shape[axis] > 1);
            if let Some(axis) = splittable.filter(|_| elements > PIECE_ELEMENTS) {
                let run = region[axis];
                for half in [run.len / 2..run.len, 0..run.len / 2] {
                    let mut part = Runs::from(&region[..]);
                    part[axis] = Run { start: run.at(half.start), len: half.len(), ..run };
                    pending.push(part);
                }
            } else if elements > 0 {
                let mut piece = AnyArray::zeros(&shape, dtype)?;
                self.item.read(&region, &mut piece.target(), &context)?;
                visit(piece.to_floats().map_err(|error| self.item.blame(error))?);
            }
        }
        Ok(())
    }
}

impl AnyArray {
    pub(crate) fn to_floats(&self) -> Result<ArrayD<f64>> {
        macro_rules! convert {
            ($($variant:ident $ty:ty),*) => {
                match self.dtype() {
                    DType::Bool => self.to_array::<bool>()?.mapv(f64::from),
                    DType::F16 => self.to_array::<half::f16>()?.mapv(f64::from),
                    $(DType::$variant => self.to_array::<$ty>()?.mapv(AsPrimitive::as_),)*
                    DType::C64 | DType::C128 => bail!(Unsupported, "the array holds complex numbers"),
                }
            };
        }
        Ok(
            convert!(I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64, F32 f32, F64 f64),
        )
    }
}
