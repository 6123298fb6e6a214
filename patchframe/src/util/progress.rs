//! The bar that long jobs show on standard error, if that is a terminal.

use indicatif::{ProgressBar, ProgressFinish};

/// A bar of `len` steps that clears itself when it is dropped.
pub fn bar(shown: bool, len: usize) -> ProgressBar {
    match shown {
        true => ProgressBar::new(len as u64).with_finish(ProgressFinish::AndClear),
        false => ProgressBar::hidden(),
    }
}
