//! Red, green and blue from YCbCr samples that no codec has converted.

use super::directory::{Directory, Tag};
use crate::array::{DType, Run, ScratchArray, Target};
use crate::error::Result;
use crate::io::remote::Wanted;
use crate::source::meaning::attribute;
use crate::source::{ArrayInfo, ChunkUse, Item, ReadContext, Reader};

const COEFFICIENTS: Tag = Tag(529, "YCbCrCoefficients");
const REFERENCES: Tag = Tag(532, "ReferenceBlackWhite");

#[derive(Clone, Copy)]
pub struct Conversion {
    /// For each colour, the weights of Y, Cb and Cr, and a constant.
    matrix: [[f32; 4]; 3],
}

impl Conversion {
    /// `None` unless `info` is of three bands of YCbCr in bytes, which it then ceases to say.
    pub fn of(directory: &Directory<'_>, info: &mut ArrayInfo) -> Result<Option<Self>> {
        let is_ycbcr = info.attributes.get(attribute::COLOURS).is_some_and(|it| it == "ycbcr");
        let is_narrow = info.attributes.contains_key(attribute::WHITE);
        if !is_ycbcr || is_narrow || (info.shape[0], info.dtype) != (3, DType::U8) {
            return Ok(None);
        }
        let [red, green, blue] =
            directory.fractions(COEFFICIENTS)?.try_into().unwrap_or([0.299, 0.587, 0.114]);
        // Some writers give the terms of the fractions as integers.
        let ends = directory.fractions(REFERENCES).unwrap_or_default();
        let ends: [f64; 6] = ends.try_into().unwrap_or([0.0, 255.0, 128.0, 255.0, 128.0, 255.0]);
        let gains =
            [(0, 255.0), (2, 127.0), (4, 127.0)].map(|(at, to)| to / (ends[at + 1] - ends[at]));
        let (of_red, of_blue) = (2.0 - 2.0 * red, 2.0 - 2.0 * blue);
        let weights = [
            [1.0, 0.0, of_red],
            [1.0, -of_blue * blue / green, -of_red * red / green],
            [1.0, of_blue, 0.0],
        ];
        let matrix = weights.map(|row| {
            let [y, cb, cr] = [0, 1, 2].map(|at| row[at] * gains[at]);
            [y, cb, cr, -y * ends[0] - cb * ends[2] - cr * ends[4]].map(|it| it as f32)
        });
        info.attributes.remove(attribute::COLOURS);
        info.attributes.insert(attribute::QUANTITIES.into(), true.into());
        Ok(Some(Self { matrix }))
    }

    pub fn apply(self, stored: Item) -> Result<Box<dyn Reader>> {
        Ok(Box::new(Converted { info: stored.info()?.clone(), stored, conversion: self }))
    }
}

struct Converted {
    stored: Item,
    conversion: Conversion,
    info: ArrayInfo,
}

fn all_bands(region: &[Run]) -> [Run; 3] {
    [Run::whole(3), region[1], region[2]]
}

impl Reader for Converted {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn check(&self, region: &[Run]) -> Result {
        self.stored.reader()?.check(&all_bands(region))
    }

    fn inner_chunks(&self, region: &[Run], visit: &mut dyn FnMut(ChunkUse)) -> Result {
        self.stored.chunks(&all_bands(region), visit)
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.stored.want(&all_bands(region), wanted)
    }

    fn mask(&self) -> Option<&Item> {
        self.stored.reader().ok()?.mask()
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        let (rows, columns) = (region[1].len, region[2].len);
        let mut stored = ScratchArray::new(&[3, rows, columns], DType::U8)?;
        self.stored.read(&all_bands(region), &mut stored.target(), context)?;
        for (band, row) in (0..region[0].len).flat_map(|band| (0..rows).map(move |row| (band, row)))
        {
            let [a, b, c, constant] = self.conversion.matrix[region[0].at(band)];
            let [y, cb, cr] = [0, 1, 2].map(|at| &stored.bytes()[(at * rows + row) * columns..]);
            for (((to, &y), &cb), &cr) in out.line(&[band, row]).iter_mut().zip(y).zip(cb).zip(cr) {
                *to = (a * f32::from(y) + b * f32::from(cb) + c * f32::from(cr) + constant + 0.5)
                    as u8;
            }
        }
        Ok(())
    }
}
