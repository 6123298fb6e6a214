//! The epoch of `tiff_epoch`, from a bucket. `peers/cloud.py` starts the server.

use crate::loading::{Check, checksum, limited};
use crate::rules::rules;
use crate::{Outcome, tiff_epoch};
use patchframe::Result;
use std::path::Path;
use std::time::Instant;

/// One pass, with the checksum on the clock: a second would read from the disk cache.
pub fn run(bucket: &Path) -> Result<Outcome> {
    let began = Instant::now();
    let loader =
        tiff_epoch::shuffled(tiff_epoch::patches(bucket)?.batches(rules().batch, |c| c.image));
    let check = checksum(&limited(loader), Check::AnyOrder)?;
    Ok(Outcome::new(began.elapsed(), check))
}
