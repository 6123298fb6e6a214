//! What a workload reports.

use std::fmt::Debug;
use std::time::Duration;

pub struct Outcome {
    pub time: Duration,
    /// A number or a list of them, as JSON.
    pub check: String,
}

impl Outcome {
    pub fn new(time: Duration, check: impl Debug) -> Self {
        Self { time, check: format!("{check:?}") }
    }
}
