//! An RGB image in memory, and how several are laid out together.

use crate::array::{AnyArray, zeroed};
use crate::error::{Result, error};
use crate::formats::{write_atomically, write_png};
use ndarray::{Array3, ArrayView3, s};
use plotters::coord::Shift;
use plotters::prelude::{BitMapBackend, DrawingArea, FontStyle, IntoDrawingArea, IntoFont};
use std::fmt::{Debug, Display};
use std::path::Path;
use std::sync::LazyLock;

/// The name under which the built-in font is registered, so that a program's own fonts stay.
pub const FONT: &str = "patchframe";
const TITLE_HEIGHT: usize = 30;
pub const GAP: usize = 4;

pub type Area<'a> = DrawingArea<BitMapBackend<'a>, Shift>;

/// A finished picture.
#[derive(Clone, PartialEq)]
#[must_use]
pub struct Picture {
    /// Rows, columns, and red, green and blue.
    pub(super) rgb: Array3<u8>,
}

pub fn failed(cause: impl Display) -> crate::Error {
    error!(Other, "cannot draw the picture: {cause}")
}

impl Picture {
    pub(super) fn blank(height: usize, width: usize) -> Result<Self> {
        let mut rgb: Array3<u8> = zeroed(&[height, width, 3])?;
        rgb.fill(u8::MAX);
        Ok(Self { rgb })
    }

    pub(super) fn draw(mut self, draw: impl FnOnce(&Area<'_>) -> Result) -> Result<Self> {
        static REGISTERED: LazyLock<bool> = LazyLock::new(|| {
            let font = epaint_default_fonts::UBUNTU_LIGHT;
            plotters::style::register_font(FONT, FontStyle::Normal, font).is_ok()
        });
        REGISTERED.then_some(()).ok_or_else(|| failed("the font is damaged"))?;
        let size = (self.width() as u32, self.height() as u32);
        let bytes = self.rgb.as_slice_mut().expect("a picture is contiguous");
        draw(&BitMapBackend::with_buffer(bytes, size).into_drawing_area())?;
        Ok(self)
    }

    pub(super) fn paste(&mut self, top: usize, left: usize, other: &Self) {
        let place = s![top..top + other.height(), left..left + other.width(), ..];
        self.rgb.slice_mut(place).assign(&other.rgb);
    }

    /// Its height in pixels.
    pub fn height(&self) -> usize {
        self.rgb.dim().0
    }

    /// Its width in pixels.
    pub fn width(&self) -> usize {
        self.rgb.dim().1
    }

    /// Its red, green and blue, as `(Band, Y, X)`.
    pub fn pixels(&self) -> ArrayView3<'_, u8> {
        self.rgb.view().permuted_axes([2, 0, 1])
    }

    /// This picture under a line of text.
    ///
    /// # Errors
    /// If memory is short.
    pub fn titled(&self, title: &str) -> Result<Self> {
        let heading = Self::blank(TITLE_HEIGHT, self.width().max(1))?.draw(|area| {
            area.draw_text(title, &(FONT, 18).into_font().into(), (8, 6)).map_err(failed)
        })?;
        heading.above(self)
    }

    /// This picture with `other` on its right.
    ///
    /// # Errors
    /// If memory is short.
    pub fn beside(&self, other: &Self) -> Result<Self> {
        self.with(other, 0, self.width() + GAP)
    }

    /// This picture with `other` below it.
    ///
    /// # Errors
    /// If memory is short.
    pub fn above(&self, other: &Self) -> Result<Self> {
        self.with(other, self.height() + GAP, 0)
    }

    fn with(&self, other: &Self, top: usize, left: usize) -> Result<Self> {
        let mut both = Self::blank(
            self.height().max(top + other.height()),
            self.width().max(left + other.width()),
        )?;
        both.paste(0, 0, self);
        both.paste(top, left, other);
        Ok(both)
    }

    /// Writes a PNG file.
    ///
    /// # Errors
    /// If it cannot be written. A failure leaves no file and harms none.
    pub fn save(&self, path: impl AsRef<Path>) -> Result {
        write_atomically(path, |file| write_png(file, &AnyArray::copied(&self.pixels())))
    }
}

impl Debug for Picture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Picture({}×{})", self.height(), self.width())
    }
}
