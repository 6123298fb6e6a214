//! Keeps a dataset in a bucket, and saves new editions of it. Kill it at any moment, or run several
//! at once: the next run finds one edition, whole.
//!
//! `cargo run --features cloud --example bucket -- s3://bucket/folder EDITIONS`. A folder on a disk
//! does as well.

use patchframe::Error;
use patchframe::ndarray::Array2;
use patchframe::prelude::*;
use patchframe::store::{NpyStore, Saved};
use std::path::Path;

const ROWS: usize = 1000;
/// An image of this side is large enough to go up in parts.
const SIDE: usize = 3000;

#[derive(Schema)]
struct Scene {
    image: Lazy<u8, (Y, X)>,
}

#[derive(Schema)]
struct Patch {
    edition: u64,
    window: Slice<(Y, X)>,
    #[patchframe(slice_by = window)]
    image: Lazy<u8, (Y, X)>,
}

fn first_edition(folder: &Path) -> Result<Dataset<Patch>> {
    let pixels = Array2::from_shape_fn((SIDE, SIDE), |(y, _)| y as u8);
    let scenes = Dataset::from_rows([Scene { image: Lazy::from_array(pixels) }])?;
    let image = scenes.offload(|c| c.image, &NpyStore::new(folder.join("arrays")))?.row(0)?.image;
    let patch = |row: usize| {
        let y = (row * SIDE / ROWS) as i64;
        Ok(Patch {
            edition: 0,
            window: Slice::new((Y(y)..Y(y + 1), X(0)..X(8)))?,
            image: image.clone(),
        })
    };
    Dataset::from_rows((0..ROWS).map(patch).collect::<Result<Vec<_>>>()?)
}

fn main() -> Result {
    let [_, folder, editions] = &Vec::from_iter(std::env::args())[..] else {
        return Err(Error::other("give a folder, and a number of editions to save"));
    };
    let folder = Path::new(folder);
    if !Saved::is_saved(folder) {
        first_edition(folder)?.save(folder)?;
    }
    let patches = Dataset::<Patch>::load(folder)?;
    let last = patches.row(ROWS - 1)?;
    let alike = patches.filter(|c| c.edition.eq(last.edition))?.len();
    let pixel = last.image.load()?[[0, 0]];
    println!("loaded {alike} rows, the last of pixel {pixel}, in edition {}", last.edition);

    for edition in (last.edition + 1..).take(editions.parse().map_err(Error::other)?) {
        patches.assign(|c| c.edition.set(edition))?.save(folder)?;
        println!("saved {edition}");
    }
    Ok(())
}
