//! How many frames some bytes hold.

use super::samples::Encoding;

#[derive(Clone, Copy)]
pub enum Coding {
    Plain(Encoding),
    /// Blocks of this many bytes, each of which decodes alone.
    Adpcm(Adpcm, u64),
}

#[derive(Clone, Copy)]
pub enum Adpcm {
    Ima,
    Microsoft,
    QuickTime,
}

impl Adpcm {
    /// The frames in the first `bytes` of one block.
    pub fn frames_in(self, bytes: u64, channels: usize) -> u64 {
        let channels = channels as u64;
        let after = |header: u64| bytes.checked_sub(header * channels);
        let frames = match self {
            Self::Ima => after(4).map(|rest| 1 + rest / (4 * channels) * 8),
            Self::Microsoft => after(7).map(|rest| 2 + rest * 2 / channels),
            Self::QuickTime => after(34).map(|_| 64),
        };
        frames.unwrap_or(0)
    }
}

impl Coding {
    pub fn frames_in(self, bytes: u64, channels: usize) -> u64 {
        match self {
            Self::Plain(encoding) => bytes / (channels * encoding.width) as u64,
            Self::Adpcm(kind, block) => (bytes / block)
                .saturating_mul(kind.frames_in(block, channels))
                .saturating_add(kind.frames_in(bytes % block, channels)),
        }
    }
}
