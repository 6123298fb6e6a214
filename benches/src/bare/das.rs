//! Windows of HDF5 files that each end in one contiguous array.

use crate::{Item, Mappings, listed, measure};
use patchframe::Result;
use std::path::Path;

const FILE_ROWS: usize = 2000;
const FILE_ROW_BYTES: usize = 2 * 500;
const ROWS: usize = 1024;
const ROW_BYTES: usize = 2 * 128;

pub fn windows(data: &Path) -> Result {
    let place = |[time, distance]: [usize; 2]| (time / FILE_ROWS, [time % FILE_ROWS, distance]);
    measure(&listed(&data.join("das_windows.parquet"), place)?, ROWS * ROW_BYTES, |_| {
        let mut files = Mappings::new(|number| data.join(format!("das/{number:07}.h5")));
        move |Item { file, at: [time, distance], .. }, out: &mut [u8]| {
            let (first, second) = out.as_chunks_mut().0.split_at_mut(ROWS.min(FILE_ROWS - time));
            for (file, time, lines) in [(file, time, first), (file + 1, 0, second)] {
                if !lines.is_empty() {
                    let file = files.get(file);
                    let corner = file.len() - (FILE_ROWS - time) * FILE_ROW_BYTES + 2 * distance;
                    for (line, row) in lines.iter_mut().zip(file[corner..].chunks(FILE_ROW_BYTES)) {
                        *line = *row.first_chunk::<ROW_BYTES>().expect("the window is inside");
                    }
                }
            }
        }
    })
}
