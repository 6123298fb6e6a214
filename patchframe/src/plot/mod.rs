//! Pictures of patches, plans, sounds and labels, as PNG. Needs the feature `plot`, and no
//! system font.
//!
//! Look at a batch before you train on it: a mask that is shifted or a box that is mirrored shows at
//! once. Each function gives a [`Picture`], which you can title, put beside another, and save.
//!
//! | To see | Call |
//! | --- | --- |
//! | A batch as a sheet | [`patches`], [`patches_with_masks`], [`patches_with_boxes`] |
//! | Windows over their scene | [`plan`] |
//! | A sound | [`waveform`], [`spectrogram`] |
//! | A DAS record | [`waterfall`] |
//! | How often each label occurs | [`counts`](fn@counts) |
//!
//! ```
//! use patchframe::plot;
//!
//! let folder = tempfile::tempdir()?;
//! let picture = plot::counts(["wren", "owl", "wren"])?.titled("Calls")?;
//! picture.save(folder.path().join("calls.png"))?;
//! assert_eq!(picture.pixels().dim().0, 3);
//! # Ok::<(), patchframe::Error>(())
//! ```

mod chart;
mod counts;
mod picture;
mod rasters;
mod signals;

pub use counts::counts;
pub use picture::Picture;
pub use rasters::{
    patches, patches_with_boxes, patches_with_masks, patches_with_masks_and_boxes, plan,
};
pub use signals::{spectrogram, waterfall, waveform};
