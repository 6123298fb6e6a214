//! Which elements are data. Nodata, NaN, alpha, masks, padding and gaps all come to one mask.

use super::{AnyLazy, ArrayInfo, Item, ReadContext, Resolved};
use crate::array::vector::vectorized;
use crate::array::{AnyArray, DType, Run, Runs, ScratchArray, Shape, Strided, Target, Working};
use crate::dims::{Channel, Dimension};
use crate::error::Result;
use bytemuck::cast_slice;
use smallvec::SmallVec;
use std::ops::Range;

/// A `bool` for each element, true where it is valid. `None` if all are.
pub type Mask = Option<ScratchArray>;

/// Elements in memory, with their validity.
pub struct Block {
    pub values: ScratchArray,
    pub valid: Mask,
}

/// The mask's flags, which are all true if it had none.
pub fn flags<'a>(mask: &'a mut Mask, shape: &[usize]) -> Result<&'a mut AnyArray> {
    Ok(match mask {
        Some(flags) => flags,
        None => mask.insert(ScratchArray::flags(shape, true)?),
    })
}

/// Marks invalid the elements at which `shown`, of one byte each, is zero. Along a dimension of
/// length 1, `shown` stands for every position.
pub fn hide(mask: &mut Mask, shape: &[usize], shown: &AnyArray) -> Result {
    if !shown.bytes().contains(&0) {
        return Ok(());
    }
    let mut spread = ScratchArray::new(shape, DType::Bool)?;
    spread.target().copy_from(&shown.broadcast());
    let pairs = flags(mask, shape)?.bytes_mut().iter_mut().zip(spread.bytes());
    pairs.for_each(|(valid, shown)| *valid &= u8::from(*shown != 0));
    Ok(())
}

impl AnyLazy {
    /// Reads a part of its item. The mask is left out unless it is wanted.
    pub(crate) fn read_block(
        &self,
        part: &Resolved,
        wants_mask: bool,
        context: &ReadContext<'_>,
    ) -> Result<Block> {
        let values = ScratchArray::new(&part.shape, self.info()?.dtype);
        let mut values = values.map_err(|error| self.item.with_context(error))?;
        let valid = self.read_masked(part, &mut values.target(), wants_mask, context)?;
        if values.dtype() == DType::Bool {
            // A file's byte may be neither 0 nor 1.
            values.bytes_mut().iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
        Ok(Block { values, valid })
    }

    /// Like [`read_into`](Self::read_into), for an `out` with no gaps between its elements.
    pub(crate) fn read_masked(
        &self,
        part: &Resolved,
        out: &mut Target<'_>,
        wants_mask: bool,
        context: &ReadContext<'_>,
    ) -> Result<Mask> {
        if !wants_mask || part.shape.contains(&0) {
            return self.read_into(part, out, context).map(|()| None);
        }
        let context = self.begin_read(part, out, context)?;
        if !part.is_padded() {
            return self.item.read_masked(&part.region, out, &context);
        }
        let mut valid = ScratchArray::flags(&part.shape, false)?;
        let shape: Shape = part.region.iter().map(|run| run.len).collect();
        if !shape.contains(&0) {
            let mut real = ScratchArray::new(&shape, out.dtype())?;
            let mut mask = self.item.read_masked(&part.region, &mut real.target(), &context)?;
            out.part(part.real()).copy_from(&real.strided());
            valid.target().part(part.real()).copy_from(&flags(&mut mask, &shape)?.strided());
        }
        Ok(Some(valid))
    }
}

impl Item {
    /// Like [`read`](Self::read), for an `out` with no gaps between its elements.
    pub fn read_masked(
        &self,
        region: &[Run],
        out: &mut Target<'_>,
        context: &ReadContext<'_>,
    ) -> Result<Mask> {
        let (reader, shape) = (self.reader()?, Shape::from(out.shape()));
        let (info, own) = (reader.info(), reader.read_masked(region, out, context));
        let is_own = own.is_some();
        let mut mask = match own {
            Some(mask) => mask.map_err(|error| self.with_context(error))?,
            None => self.read(region, out, context).map(|()| None)?,
        };
        let values = &*out.contiguous().expect("a block is contiguous");
        if !is_own {
            info.hide_markers(&mut mask, &shape, values)?;
            self.hide_by_alpha(&mut mask, region, values, context)?;
            for gap in info.gaps_in(region) {
                flags(&mut mask, &shape)?.target().part(gap).fill(&[0]);
            }
            if let Some(shown) = reader.mask() {
                let single =
                    |(&run, &len): (&Run, &usize)| if len == 1 { Run::whole(1) } else { run };
                let region: Runs = region.iter().zip(shown.info()?.shape()).map(single).collect();
                hide(&mut mask, &shape, &*shown.read_scratch(&region, context)?)?;
            }
        }
        hide_nans(&mut mask, &shape, info.dtype, values)?;
        Ok(mask)
    }

    fn read_scratch(&self, region: &[Run], context: &ReadContext<'_>) -> Result<ScratchArray> {
        let shape: Shape = region.iter().map(|run| run.len).collect();
        let mut array = ScratchArray::new(&shape, self.info()?.dtype)?;
        self.read(region, &mut array.target(), context).map(|()| array)
    }

    fn hide_by_alpha(
        &self,
        mask: &mut Mask,
        region: &[Run],
        values: &[u8],
        context: &ReadContext<'_>,
    ) -> Result {
        let info = self.info()?;
        let alpha = info.band_axis().zip(info.meaning().alpha_band);
        let Some((axis, band)) =
            alpha.filter(|&(axis, band)| band < info.shape[axis] && !info.dtype.is_complex())
        else {
            return Ok(());
        };
        let shape: Shape = region.iter().map(|run| run.len).collect();
        let alpha = match region[axis].within(band..band + 1) {
            Some((place, _)) => {
                let mut part: Runs = shape.iter().map(|&len| Run::whole(len)).collect();
                part[axis] = place.into();
                let lens: Shape = part.iter().map(|run| run.len).collect();
                let mut alpha = ScratchArray::new(&lens, info.dtype)?;
                alpha
                    .target()
                    .copy_from(&Strided::c_order(values, &shape, info.dtype).select(&part));
                alpha
            }
            None => {
                let mut part = Runs::from(region);
                part[axis] = (band..band + 1).into();
                self.read_scratch(&part, context)?
            }
        };
        let mut shown = None;
        hide_where(&mut shown, alpha.shape(), info.dtype, alpha.bytes(), |value: f32| {
            value == 0.0
        })?;
        shown.map_or(Ok(()), |shown| hide(mask, &shape, &shown))
    }
}

impl ArrayInfo {
    /// Hides the values that the header marks as missing.
    pub(crate) fn hide_markers(&self, mask: &mut Mask, shape: &[usize], values: &[u8]) -> Result {
        let (dtype, meaning) = (self.dtype, self.meaning());
        let markers = self.nodata.iter().chain(&meaning.missing).filter(|marker| !marker.is_nan());
        let mut ranges: SmallVec<[_; 2]> = markers.map(|&marker| matching(marker, dtype)).collect();
        ranges.extend(meaning.valid_range[0].map(|least| [f64::NEG_INFINITY, least.next_down()]));
        ranges.extend(meaning.valid_range[1].map(|most| [most.next_up(), f64::INFINITY]));
        for [low, high] in ranges.into_iter().filter(|_| !dtype.is_complex()) {
            if dtype.fits_f32() {
                // The bounds are rounded inward, so that no other value comes between them.
                let low =
                    if f64::from(low as f32) < low { (low as f32).next_up() } else { low as f32 };
                let high = if f64::from(high as f32) > high {
                    (high as f32).next_down()
                } else {
                    high as f32
                };
                hide_where(mask, shape, dtype, values, |it: f32| (low <= it) & (it <= high))?;
            } else {
                hide_where(mask, shape, dtype, values, |it: f64| (low <= it) & (it <= high))?;
            }
        }
        Ok(())
    }

    /// Where each gap lies in `region`.
    pub(crate) fn gaps_in(
        &self,
        region: &[Run],
    ) -> impl Iterator<Item = SmallVec<[Range<usize>; 4]>> {
        self.gaps.iter().filter_map(move |gap| {
            let mut place: SmallVec<_> = region.iter().map(|run| 0..run.len).collect();
            place[gap.dim] = region[gap.dim].within(gap.samples.clone())?.0;
            if let Some((axis, channel)) = self.axis(Channel::NAME).zip(gap.channel) {
                place[axis] = region[axis].within(channel..channel + 1)?.0;
            }
            Some(place)
        })
    }
}

/// The values that a marker stands for. As in GDAL, a float may be off by the rounding of its
/// text, and one near the end of its type's range stands for that end too.
fn matching(marker: f64, dtype: DType) -> [f64; 2] {
    if dtype.is_exact() || dtype.is_complex() || marker.is_infinite() {
        return [marker, marker];
    }
    let is_extreme = |dtype: DType| (marker.abs() / dtype.range()[1] - 1.0).abs() < 1e-5;
    let share = match is_extreme(DType::F32) || is_extreme(dtype) {
        true => 1e-5,
        false => 4.0 * f64::from(f32::EPSILON),
    };
    [marker - marker.abs() * share, marker + marker.abs() * share]
}

pub fn hide_nans(mask: &mut Mask, shape: &[usize], dtype: DType, values: &[u8]) -> Result {
    let mut has_nan = true;
    if dtype == DType::F32 {
        // It never stops early, so it runs on vectors.
        vectorized(
            #[inline(always)]
            || {
                has_nan =
                    cast_slice::<_, f32>(values).iter().fold(false, |any, it| any | it.is_nan())
            },
        );
    }
    match has_nan && !dtype.is_exact() && !dtype.is_complex() {
        true => hide_where(mask, shape, dtype, values, f32::is_nan),
        false => Ok(()),
    }
}

fn hide_where<W: Working>(
    mask: &mut Mask,
    shape: &[usize],
    dtype: DType,
    values: &[u8],
    is_hidden: impl Fn(W) -> bool,
) -> Result {
    const AT_ONCE: usize = 1024;
    let mut numbers = [W::default(); AT_ONCE];
    for (at, bytes) in values.chunks(AT_ONCE * dtype.size()).enumerate() {
        let numbers = &mut numbers[..bytes.len() / dtype.size()];
        W::load(dtype, bytes, numbers);
        if numbers.iter().fold(false, |any, &number| any | is_hidden(number)) {
            let valid = &mut flags(mask, shape)?.bytes_mut()[at * AT_ONCE..];
            valid
                .iter_mut()
                .zip(&*numbers)
                .for_each(|(valid, &it)| *valid &= u8::from(!is_hidden(it)));
        }
    }
    Ok(())
}
