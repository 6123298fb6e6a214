//! A picture of up to 16 bits, rounded to 8.

use crate::array::{DType, Run, ScratchArray, Shape, Target};
use crate::error::Result;
use crate::io::remote::Wanted;
use crate::source::meaning::attribute;
use crate::source::{ArrayInfo, ChunkUse, Item, KnownMeaning, Mask, ReadContext, Reader};

pub struct Reduced {
    wide: Item,
    /// The wide value that becomes 255.
    white: u32,
    info: ArrayInfo,
}

impl Reduced {
    pub fn new(wide: Item) -> Result<Self> {
        let found = wide.info()?;
        let white = found.levels(0).map_or(u16::MAX.into(), |[_, white]| white);
        // Real values round to the same byte as the marker, so only `read_masked` can tell them.
        let (dtype, nodata, meaning) = (DType::U8, None, KnownMeaning::default());
        let mut info = ArrayInfo { dtype, nodata, meaning, ..found.clone() };
        info.attributes.remove(attribute::WHITE);
        if found.meaning().coding.is_scaled() {
            let scales =
                (0..found.shape[0]).map(|band| found.scale_and_offset(band).0 * white / 255.0);
            info.attributes.insert(attribute::SCALE.into(), scales.collect());
        }
        Ok(Self { wide, white: white as u32, info })
    }

    fn read_with<T>(
        &self,
        out: &mut Target<'_>,
        read: impl FnOnce(&mut Target<'_>) -> Result<T>,
    ) -> Result<T> {
        let shape = Shape::from(out.shape());
        let mut wide = ScratchArray::new(&shape, DType::U16)?;
        let found = read(&mut wide.target())?;
        for (at, from) in bytemuck::cast_slice::<_, u16>(wide.bytes()).chunks(shape[2]).enumerate()
        {
            for (to, &from) in out.line(&[at / shape[1], at % shape[1]]).iter_mut().zip(from) {
                *to = ((u32::from(from) * 255 + self.white / 2) / self.white) as u8;
            }
        }
        Ok(found)
    }
}

impl Reader for Reduced {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn check(&self, region: &[Run]) -> Result {
        self.wide.reader()?.check(region)
    }

    fn inner_chunks(&self, region: &[Run], visit: &mut dyn FnMut(ChunkUse)) -> Result {
        self.wide.chunks(region, visit)
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.wide.want(region, wanted)
    }

    fn read_masked(
        &self,
        region: &[Run],
        out: &mut Target<'_>,
        context: &ReadContext<'_>,
    ) -> Option<Result<Mask>> {
        Some(self.read_with(out, |wide| self.wide.read_masked(region, wide, context)))
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        self.read_with(out, |wide| self.wide.read(region, wide, context))
    }
}
