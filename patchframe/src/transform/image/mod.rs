//! Steps on pictures: arrays with the dimensions `Y` and `X`, and any others.

mod blur;
mod bytes;
mod colours;
mod filter;
mod jitter;
mod resize;
mod separable;
mod steps;
mod warp;

pub use blur::Blur;
pub use colours::Colours;
pub use filter::Filter;
pub use jitter::Jitter;
pub use resize::Resize;
pub use steps::ImageSteps;
pub use warp::{Affine, Warp};
