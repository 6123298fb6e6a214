//! The rate and start of a time coordinate, by the CF conventions of netCDF.

use super::container::Container;
use super::object::Object;
use super::stored::Stored;
use crate::dims::Rate;
use crate::error::Result;
use crate::time::Timestamp;
use chrono::{NaiveDate, NaiveTime};

impl Container<'_> {
    /// `None` unless `scale` holds `len` evenly spaced times of the ordinary calendar.
    pub fn clock(&self, scale: &Object, len: usize) -> Result<Option<(Rate, Timestamp)>> {
        let calendar = self.text_attribute(scale, "calendar")?.unwrap_or_default().to_lowercase();
        let ordinary = matches!(&*calendar, "" | "standard" | "gregorian" | "proleptic_gregorian");
        let units = self.text_attribute(scale, "units")?.filter(|_| ordinary);
        let Some((unit, epoch)) = units.as_deref().and_then(parse_units) else { return Ok(None) };
        let times = Stored::open(self, scale)?;
        if times.shape[..] != [len] || len as u64 > self.file.len() {
            return Ok(None);
        }
        let times = times.numbers(self.file, 0, len)?;
        let [first, .., last] = times[..] else { return Ok(None) };

        // The roundest step that fits, so that the files of one series agree despite their floats.
        let mean = (last - first) * unit / (len - 1) as f64;
        let fits = |step: &f64| {
            let near = |(n, time): (usize, &f64)| {
                ((time - first) * unit - n as f64 * step).abs() < step / 1000.0
            };
            times.iter().enumerate().all(near)
        };
        let step =
            [1e9, 1e6, 1e3, 1.0].map(|round| (mean / round).round() * round).into_iter().find(fits);
        let rate = step.and_then(|nanos| Rate::new(1_000_000_000, nanos as u64).ok());
        let micros = (first * unit / 1e3).round() as i64;
        let start = micros.checked_mul(1000).and_then(|nanos| nanos.checked_add(epoch));
        Ok(rate.zip(start.map(Timestamp::from_unix_nanos)))
    }
}

/// `hours since 1900-01-01 00:00:00`, as the nanoseconds in the unit and from the Unix epoch.
fn parse_units(text: &str) -> Option<(f64, i64)> {
    let (unit, epoch) = text.split_once(" since ")?;
    let unit = match unit.trim().trim_end_matches('s') {
        "day" => 86_400e9,
        "hour" => 3600e9,
        "minute" => 60e9,
        "second" => 1e9,
        "millisecond" => 1e6,
        "microsecond" => 1e3,
        "nanosecond" => 1.0,
        _ => return None,
    };
    // With no zone, the conventions mean UTC.
    let epoch = ["Z", "UTC", "+00:00"].iter().fold(epoch, |rest, zone| rest.trim_end_matches(zone));
    let (date, time) = NaiveDate::parse_and_remainder(epoch.trim(), "%Y-%m-%d").ok()?;
    let time = match time.trim_start_matches(['T', ' ']) {
        "" => NaiveTime::MIN,
        time => time.parse().ok()?,
    };
    Some((unit, date.and_time(time).and_utc().timestamp_nanos_opt()?))
}
