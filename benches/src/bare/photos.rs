//! Crops of photos: decoded down to their last row, resized, flipped and normalised.

use crate::pipeline::{Batch, measure, note, numbered};
use crate::vectorized;
use fast_image_resize::images::{TypedCroppedImage, TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use patchframe::prelude::*;
use std::io::Cursor;
use std::path::Path;
use zune_jpeg::{JpegDecoder, ScanlineReadStatus};

const SIDE: usize = 224;
const MEANS: [f32; 3] = [0.485, 0.456, 0.406];
const DEVIATIONS: [f32; 3] = [0.229, 0.224, 0.225];

#[derive(Schema)]
struct Listed {
    path: String,
    label: u32,
    y: u32,
    x: u32,
    height: u32,
    width: u32,
    flip: bool,
}

pub fn classify(data: &Path) -> Result {
    let rows = Listed::read_parquet(data.join("jpeg_classify.parquet"))?;
    let rows = &rows.rows()?.collect::<Result<Vec<_>>>()?;
    measure(&numbered(rows.len()), 2, |_| {
        let (mut batch, mut resizer) = (Batch::new(3 * SIDE * SIDE), Resizer::new());
        let (mut pixels, mut small) = (Vec::new(), vec![[0_u8; 3]; SIDE * SIDE]);
        let bilinear =
            ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Bilinear));
        move |item, sketches: &mut [_]| {
            let Listed { ref path, label, y, x, height, width, flip } = rows[item.file];
            let file = std::fs::read(data.join(path)).expect("the photo is there");
            let columns = decode(&file, (y + height) as usize, &mut pixels);
            let mut resize = || {
                let photo =
                    TypedImageRef::<U8x3>::from_buffer(columns, y + height, &pixels).ok()?;
                let crop = TypedCroppedImage::from_ref(&photo, x, y, width, height).ok()?;
                let bytes = small.as_flattened_mut();
                let mut small = TypedImage::from_buffer(SIDE as u32, SIDE as u32, bytes).ok()?;
                resizer.resize_typed(&crop, &mut small, &bilinear).ok()
            };
            resize().expect("the crop lies in the photo");
            let out = batch.next_row();
            normalize(&small, flip, out);
            note(sketches, 0, out);
            note(sketches, 1, &[label]);
        }
    })
}

/// Decodes the first `rows`, and gives their width.
fn decode(file: &[u8], rows: usize, pixels: &mut Vec<u8>) -> u32 {
    let mut decoder = JpegDecoder::new(Cursor::new(file));
    decoder.decode_headers().expect("the photo is sound");
    let (width, height) = decoder.dimensions().expect("the header is read");
    pixels.resize(pixels.len().max(3 * width * height), 0);
    let (mut lines, mut done) = (decoder.scanline_output(), 0);
    lines.start().expect("the photo is sound");
    while done < rows {
        match lines.read_scanlines(&mut pixels[3 * width * done..3 * width * rows], 3 * width) {
            Ok(ScanlineReadStatus::RowsProcessed { rows }) => done += rows,
            _ => unreachable!("the photo is whole"),
        }
    }
    width as u32
}

fn normalize(pixels: &[[u8; 3]], flip: bool, out: &mut [f32]) {
    let [red, green, blue] = out.as_chunks_mut::<{ SIDE * SIDE }>().0 else { unreachable!() };
    let scales = DEVIATIONS.map(|deviation| 1.0 / (255.0 * deviation));
    let offsets = [0, 1, 2].map(|band| -MEANS[band] / DEVIATIONS[band]);
    vectorized(
        #[inline(always)]
        || {
            for (y, row) in pixels.as_chunks::<SIDE>().0.iter().enumerate() {
                let mut bands = [[0; SIDE]; 3];
                for (x, pixel) in row.iter().enumerate() {
                    [bands[0][x], bands[1][x], bands[2][x]] = *pixel;
                }
                for (band, plane) in [&mut *red, &mut *green, &mut *blue].into_iter().enumerate() {
                    if flip {
                        bands[band].reverse();
                    }
                    for (to, &from) in plane[y * SIDE..].iter_mut().zip(&bands[band]) {
                        *to = f32::from(from) * scales[band] + offsets[band];
                    }
                }
            }
        },
    );
}
