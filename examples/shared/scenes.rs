//! Aerial scenes laid out as the Inria building set is: `images/`, and masks of the same names in
//! `gt/`.

use crate::scatter;
use patchframe::Error;
use patchframe::formats::{GeoTiff, Raster};
use patchframe::ndarray::{Array2, Array3, s};
use patchframe::prelude::*;
use std::fs::{self, File};
use std::path::Path;
use tiff::encoder::TiffEncoder;
use tiff::encoder::colortype::{self, ColorType};
use tiff::tags::Tag;

const SIDE: usize = 384;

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
        let (name, west) = (format!("scene_{scene}.tif"), 620_000.0 + 1000.0 * scene as f64);
        let (image, mask) = (image.into_raw_vec_and_offset().0, mask.into_raw_vec_and_offset().0);
        write::<colortype::RGB8>(&folder.join("images").join(&name), west, &image)
            .and_then(|()| write::<colortype::Gray8>(&folder.join("gt").join(&name), west, &mask))
            .map_err(Error::other)?;
    }
    Ok(())
}

/// With pixels of half a metre, in UTM zone 14.
fn write<C: ColorType<Inner = u8>>(path: &Path, west: f64, pixels: &[u8]) -> tiff::TiffResult<()> {
    let mut file = TiffEncoder::new(File::create(path)?)?;
    let mut image = file.new_image::<C>(SIDE as u32, SIDE as u32)?;
    let tags = image.encoder();
    tags.write_tag(Tag::ModelPixelScaleTag, &[0.5, 0.5, 0.0][..])?;
    tags.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, west, 3_350_000.0, 0.0][..])?;
    tags.write_tag(
        Tag::GeoKeyDirectoryTag,
        &[1_u16, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32614][..],
    )?;
    image.write_data(pixels)
}
