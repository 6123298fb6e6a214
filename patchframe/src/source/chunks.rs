//! Reads a region of an item that decodes in whole blocks.

use super::{ReadContext, Reader};
use crate::array::{AnyArray, Run, Runs, Shape, Target, for_each_index};
use crate::error::Result;

pub fn read_by_chunk(
    reader: &dyn Reader,
    unit: &[usize],
    region: &[Run],
    out: &mut Target<'_>,
    context: &ReadContext<'_>,
) -> Result {
    let info = reader.info();
    let touched: Vec<Shape> =
        region.iter().zip(unit).map(|(run, &size)| run.blocks(size).collect()).collect();
    let counts: Shape = touched.iter().map(|blocks| blocks.len()).collect();
    for_each_index(&counts, |index| {
        let (mut chunk, mut inside, mut places) = (Runs::new(), Runs::new(), Vec::new());
        for (axis, run) in region.iter().enumerate() {
            let start = touched[axis][index[axis]] * unit[axis];
            let block = start..info.shape[axis].min(start + unit[axis]);
            let (place, part) = run.within(block.clone()).expect("the run touches this block");
            chunk.push(block.into());
            inside.push(part);
            places.push(place);
        }
        let shape: Shape = chunk.iter().map(|run| run.len).collect();
        let mut decoded = AnyArray::zeros(&shape, info.dtype)?;
        reader.read(&chunk, &mut decoded.target(), context)?;
        out.part(places).copy_from(&decoded.strided().select(&inside));
        Ok(())
    })
}
