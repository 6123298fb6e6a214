//! Pictures of shapes, in a folder for each class.

use crate::scatter;
use patchframe::Result;
use patchframe::formats::write_png;
use patchframe::ndarray::Array3;
use std::fs::{self, File};
use std::path::Path;

/// Whether a point belongs to a shape that spans -1 to 1.
type Shape = fn(f64, f64) -> bool;

const SHAPES: [(&str, Shape); 3] = [
    ("cross", |y, x| y.abs().max(x.abs()) < 1.0 && y.abs().min(x.abs()) < 0.3),
    ("ring", |y, x| (0.6..1.0).contains(&y.hypot(x))),
    ("wedge", |y, x| y < 1.0 && x > -1.0 && x < y),
];

/// Eight of each shape, in many sizes. Every fourth is grey.
pub fn write_sample(folder: &Path) -> Result {
    for photo in 0..24 {
        let (class, holds) = SHAPES[photo % 3];
        let draw = |what: usize, below| scatter(16 * photo + what, below);
        let (height, width) = (120 + draw(0, 80), 120 + draw(1, 80));
        let bands = if photo % 4 == 0 { 1 } else { 3 };
        let pixels = Array3::from_shape_fn((bands, height, width), |(band, y, x)| {
            let from_middle = |at: usize, len: usize| (at as f64 - len as f64 / 2.0) / 45.0;
            match holds(from_middle(y, height), from_middle(x, width)) {
                true => 140 + draw(2 + band, 110) as u8,
                false => (draw(5 + band, 60) + y / 4) as u8,
            }
        });
        fs::create_dir_all(folder.join(class))?;
        write_png(File::create(folder.join(format!("{class}/{photo}.png")))?, &pixels.into())?;
    }
    Ok(())
}
