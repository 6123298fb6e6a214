//! Refuses work for which the system has no memory.

use crate::error::{Result, ensure};
use indicatif::HumanBytes;
use std::fmt::Display;

/// So little is not worth asking about.
const GRANTED_BYTES: usize = 32 << 20;

/// Refuses `count` things of `bytes` each if the system would not grant so much at once.
///
/// A failed allocation ends the process, and the system grants each column of a table that it could
/// never hold. So work whose size does not follow from its input's asks here first.
pub(crate) fn check_room(count: usize, bytes: usize, things: impl Display) -> Result {
    let (total, mut trial) = (count.saturating_mul(bytes), Vec::<u8>::new());
    let has_room = total <= GRANTED_BYTES || trial.try_reserve_exact(total).is_ok();
    // An allocation that nothing uses may be compiled away, and is then taken to succeed.
    std::hint::black_box(&mut trial);
    let total = HumanBytes(total as u64);
    ensure!(has_room, Limit, "there is no memory for {count} {things}, which take {total}");
    Ok(())
}
