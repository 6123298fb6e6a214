//! Aerial scenes laid out as the Inria building set is: `images/`, and masks of the same names in
//! `gt/`.

use crate::scatter;
use patchframe::Error;
use patchframe::formats::{GeoTiff, Raster};
use patchframe::ndarray::{Array2, Array3, s};
use patchframe::prelude::*;
use std::fs::{self, File};
use std::path::Path;
use tiff::encoder::{TiffEncoder, colortype};

#[derive(Schema)]
pub struct Scene {
    #[patchframe(index)]
    pub name: String,
    pub image: Raster<u8>,
    pub mask: Raster<u8>,
}

/// A window of a scene. Both arrays are always seen through it.
#[derive(Schema)]
pub struct Patch {
    pub name: String,
    pub window: Slice<(Y, X)>,
    #[patchframe(slice_by = window)]
    pub image: Raster<u8>,
    #[patchframe(slice_by = window)]
    pub mask: Raster<u8>,
}

/// Pairs each image with its mask. Reads headers only.
pub fn discover(folder: &Path) -> Result<Dataset<Scene>> {
    let images = GeoTiff::discover(folder.join("images"))?;
    let masks = GeoTiff::discover(folder.join("gt"))?;
    images.concat_columns(&masks)?.project(|(image, mask)| Cols::<Scene> {
        name: image.name,
        image: image.data,
        mask: mask.data,
    })
}

/// Six scenes of red roofs on green ground.
pub fn write_sample(folder: &Path) -> Result {
    const SIDE: usize = 384;
    fs::create_dir(folder.join("images"))?;
    fs::create_dir(folder.join("gt"))?;
    for scene in 0..6 {
        let mut mask = Array2::<u8>::zeros((SIDE, SIDE));
        for roof in 0..12 {
            let draw = |part, below| scatter((scene * 12 + roof) * 4 + part, below);
            let (y, x) = (draw(0, SIDE - 40), draw(1, SIDE - 40));
            mask.slice_mut(s![y..y + 10 + draw(2, 30), x..x + 10 + draw(3, 30)]).fill(255);
        }
        let image = Array3::from_shape_fn((SIDE, SIDE, 3), |(y, x, band)| {
            let colour = if mask[[y, x]] > 0 { [170, 90, 70] } else { [70, 110, 60] };
            colour[band] + scatter((scene * SIDE + y) * SIDE + x, 40) as u8
        });
        let (name, side) = (format!("scene_{scene}.tif"), SIDE as u32);
        let encoder = |kind: &str| TiffEncoder::new(File::create(folder.join(kind).join(&name))?);
        let (image, mask) = (image.into_raw_vec_and_offset().0, mask.into_raw_vec_and_offset().0);
        encoder("images")
            .and_then(|mut tiff| tiff.write_image::<colortype::RGB8>(side, side, &image))
            .and_then(|()| encoder("gt")?.write_image::<colortype::Gray8>(side, side, &mask))
            .map_err(Error::other)?;
    }
    Ok(())
}
