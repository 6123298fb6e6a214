//! Pictures of patches, plans, sounds and labels, as PNG. Needs the feature `plot`, and no
//! system font.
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
