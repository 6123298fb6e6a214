//! The scales on which the bands of a spectrum are evenly spaced.

use serde::{Deserialize, Serialize};

/// Slaney's scale is linear up to this many hertz, which are 15 mels.
const KNEE: f64 = 1000.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Curve {
    #[default]
    Straight,
    /// The mels of librosa and Whisper.
    Slaney,
    /// The mels of HTK and Kaldi.
    Htk,
}

impl Curve {
    pub fn is_straight(&self) -> bool {
        *self == Self::Straight
    }

    pub fn mels(self, hertz: f64) -> f64 {
        match self {
            Self::Straight => hertz,
            Self::Slaney if hertz < KNEE => 15.0 * hertz / KNEE,
            Self::Slaney => 15.0 + 27.0 * (hertz / KNEE).log(6.4),
            Self::Htk => (1127.0 * (hertz.abs() / 700.0).ln_1p()).copysign(hertz),
        }
    }

    pub fn hertz(self, mels: f64) -> f64 {
        match self {
            Self::Straight => mels,
            Self::Slaney if mels < 15.0 => KNEE * mels / 15.0,
            Self::Slaney => KNEE * 6.4_f64.powf((mels - 15.0) / 27.0),
            Self::Htk => (700.0 * (mels.abs() / 1127.0).exp_m1()).copysign(mels),
        }
    }
}
