//! The terms that everyone runs under. `NAME=VALUE` arguments change them, as in `peers/peers.py`.

use patchframe::{Error, Result};
use std::sync::OnceLock;

pub struct Rules {
    pub workers: usize,
    pub batch: usize,
    pub cache_bytes: usize,
    /// Multiplies the rows of the workloads that have no table.
    pub scale: usize,
    /// Whether the timed pass comes first, before anything has filled the page cache.
    pub cold: bool,
}

static RULES: OnceLock<Rules> = OnceLock::new();

pub fn rules() -> &'static Rules {
    RULES.get().expect("`main` has read the arguments")
}

pub fn set(arguments: &[String]) -> Result {
    let mut rules = Rules { workers: 2, batch: 32, cache_bytes: 256 << 20, scale: 1, cold: false };
    for argument in arguments {
        match argument.split_once('=').map(|(name, value)| (name, value.parse())) {
            Some(("workers", Ok(count))) => rules.workers = count,
            Some(("batch", Ok(rows))) => rules.batch = rows,
            Some(("cache_mib", Ok(mib))) => rules.cache_bytes = mib << 20,
            Some(("scale", Ok(times))) => rules.scale = times,
            Some(("cold", Ok(flag))) => rules.cold = flag != 0,
            _ => return Err(Error::other(format!("`{argument}` sets no rule"))),
        }
    }
    RULES.get_or_init(|| rules);
    Ok(())
}
