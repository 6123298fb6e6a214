//! Leap seconds, across which samples go on evenly while their stamps do not.

use super::record::Record;
use crate::dims::Rate;
use std::collections::BTreeMap;

const SECOND: i64 = 1_000_000_000;
const DAY: i64 = 86_400 * SECOND;

/// The midnight at which the leap second that `record` tells of ends, if the record reaches it.
fn midnight(record: &Record, rate: Rate) -> Option<i64> {
    // A stamp of 23:59:60 has been read as the first second of the next day.
    let midnight = (record.start - SECOND).div_euclid(DAY).checked_add(1)?.checked_mul(DAY)?;
    let end = record.start as f64 + f64::from(record.samples) / rate.to_f64() * SECOND as f64;
    (record.leap != 0 && end >= (midnight - SECOND) as f64).then_some(midnight)
}

/// Makes the starts after each leap second count it. Whether there was one.
pub fn count_in(channels: &mut BTreeMap<String, Vec<Record>>, rate: Rate) -> bool {
    let flagged = channels.values().flatten().filter(|record| record.leap != 0);
    let leaps: BTreeMap<_, _> =
        flagged.filter_map(|it| Some((midnight(it, rate)?, it.leap))).collect();
    let mut total = 0;
    let totals = Vec::from_iter(leaps.into_iter().map(|(midnight, leap)| {
        total += i64::from(leap) * SECOND;
        (midnight, total)
    }));
    for record in channels.values_mut().flatten().filter(|_| !totals.is_empty()) {
        let own = midnight(record, rate);
        let passed = totals.partition_point(|it| it.0 <= record.start && Some(it.0) != own);
        record.start = record.start.saturating_add(totals[..passed].last().map_or(0, |it| it.1));
    }
    !totals.is_empty()
}
