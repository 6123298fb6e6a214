//! Listed one-second segments of FLAC files, in order.

use crate::{Outcome, wav_segments};
use patchframe::Result;
use patchframe::formats::Flac;
use std::path::Path;

pub fn run(data: &Path) -> Result<Outcome> {
    wav_segments::segments::<Flac>(data, "flac", "flac")
}
