//! The time at which a recording says that it began.

use crate::error::{Result, ensure, error};
use crate::time::{Timestamp, Zone};
use chrono::format::{Parsed, StrftimeItems, parse_and_remainder};
use chrono::{DateTime, NaiveDateTime};
use std::fmt::Write;

/// What a recorder's clock showed, and its zone if that is stated too.
#[derive(Clone, Copy)]
pub struct Stated {
    pub clock: NaiveDateTime,
    pub zone: Option<Zone>,
}

impl Stated {
    /// `None` if neither the recording nor the user gives a zone.
    pub fn instant(self, given: Option<Zone>) -> Result<Option<Timestamp>> {
        let instant = |zone: Zone| {
            zone.instant(self.clock).map_err(|cause| {
                error!(Format, "its start, {}, is no instant in {zone}: {cause}", self.clock)
            })
        };
        self.zone.or(given).map(instant).transpose()
    }
}

/// The first time in `name` that is written as `pattern` says.
pub fn in_name(name: &str, pattern: &str) -> Result<Option<Stated>> {
    let mut example = String::new();
    let written = write!(example, "{}", DateTime::from_timestamp_nanos(1 << 60).format(pattern));
    ensure!(
        written.is_ok() && at_start(&example, pattern).is_some(),
        InvalidArgument,
        "{pattern:?} does not give a date, an hour and a minute, as \"%Y%m%d_%H%M%S\" does"
    );
    // No number is entered in its middle, so a serial number's last digits are never a year.
    let is_digit = |c: char| c.is_ascii_digit();
    let mut starts =
        name.char_indices().filter(|&(at, c)| !(is_digit(c) && name[..at].ends_with(is_digit)));
    Ok(starts.find_map(|(at, _)| at_start(&name[at..], pattern)))
}

fn at_start(text: &str, pattern: &str) -> Option<Stated> {
    let mut parsed = Parsed::new();
    let rest = parse_and_remainder(&mut parsed, text, StrftimeItems::new(pattern)).ok()?;
    let (clock, zone) = match (parsed.to_datetime(), parsed.timestamp()) {
        (Ok(at), _) => (at.naive_utc(), Some(Zone::UTC)),
        (Err(_), unix) => (parsed.to_naive_datetime_with_offset(0).ok()?, unix.map(|_| Zone::UTC)),
    };
    // chrono also takes numbers that are too short or signed, which would fit many a serial number.
    let mut again = String::new();
    write!(again, "{}", clock.and_utc().format(pattern)).ok()?;
    let read = &text[..text.len() - rest.len()];
    let digits = |text: &str| text.bytes().filter(u8::is_ascii_digit).count();
    let is_whole = !rest.starts_with(|c: char| c.is_ascii_digit())
        && read.starts_with(['+', '-']) == pattern.starts_with(['+', '-'])
        && (pattern.contains("%.f") || digits(read) == digits(&again));
    is_whole.then_some(Stated { clock, zone })
}
