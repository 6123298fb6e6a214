//! When a failed request is sent again.

use object_store::HeaderMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant, SystemTime};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// For a server that has never answered, whose name may be mistyped.
const FIRST_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct Policy {
    /// How long the server may be silent.
    pub timeout: Duration,
    pub retries: usize,
    /// No retry begins later than this after the first failure.
    pub patience: Duration,
    /// Whether an object has been asked for with success, here or before a fork.
    pub has_worked: Arc<AtomicBool>,
}

/// The failures of one request.
#[derive(Default)]
pub struct Failures {
    count: usize,
    first: Option<Instant>,
}

impl Failures {
    /// Counts one more, and gives the pause before the next attempt, if there is to be one.
    pub fn pause(&mut self, policy: &Policy, is_known: bool, asked: Duration) -> Option<Duration> {
        let spent = self.first.get_or_insert_with(Instant::now).elapsed();
        let patience = if is_known { policy.patience } else { policy.patience.min(FIRST_PATIENCE) };
        let left = patience.checked_sub(spent).filter(|left| asked <= *left)?;
        // Clients that failed together must not come back together.
        let chance = f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX);
        let most = LONGEST_PAUSE.min(FIRST_PAUSE * (1 << self.count.min(16)));
        self.count += 1;
        let pause = asked.saturating_add(most.mul_f64(0.5 + chance / 2.0));
        (self.count <= policy.retries).then(|| pause.min(left))
    }
}

/// What `Retry-After` asks for, in seconds or with a date.
pub fn asked_pause(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let time = |name| chrono::DateTime::parse_from_rfc2822(text(name)?).ok().map(SystemTime::from);
    text("retry-after")?.parse().ok().map(Duration::from_secs).or_else(|| {
        // The server's clock may not agree with ours.
        time("retry-after")?.duration_since(time("date").unwrap_or_else(SystemTime::now)).ok()
    })
}
