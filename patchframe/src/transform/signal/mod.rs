//! Steps on arrays along time.

mod mix_down;
#[cfg(feature = "resample")]
mod resample;

pub use mix_down::MixDown;
#[cfg(feature = "resample")]
pub use resample::Resample;
