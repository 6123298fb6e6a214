//! Dates and instants, in one spelling for each column.

use super::{Parser, Zone, each, quote, values};
use crate::error::{Result, error};
use crate::schema::{Column, Kind};
use crate::time::Date;
use arrow_array::StringViewArray;
use chrono::{Datelike, NaiveDate, NaiveTime};
use std::borrow::Cow;

/// Each spelling, and for those that could be misread whether the day comes first.
const DATES: &[(&str, Option<bool>)] = &[
    ("%Y-%m-%d", None),
    ("%Y/%m/%d", None),
    ("%Y.%m.%d", None),
    ("%d/%m/%Y", Some(true)),
    ("%m/%d/%Y", Some(false)),
    ("%d.%m.%Y", Some(true)),
    ("%m.%d.%Y", Some(false)),
    ("%d-%m-%Y", Some(true)),
    ("%m-%d-%Y", Some(false)),
    ("%d %B %Y", None),
    ("%d-%B-%Y", None),
    ("%B %d, %Y", None),
    ("%B %d %Y", None),
    (COMPACT, None),
];
const COMPACT: &str = "%Y%m%d";
const TIMES: &[&str] = &["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%H%M%S%.f"];

/// What one cell says.
pub struct Moment {
    date: NaiveDate,
    pub time: Option<NaiveTime>,
    pub zone: Option<Zone>,
}

impl Moment {
    fn read(text: &str, spelling: &str) -> Option<Self> {
        let (date, rest) = NaiveDate::parse_and_remainder(text, spelling).ok()?;
        // chrono would take `24` for a year in the first century, and `2024031` for a date.
        let written = &text[..text.len() - rest.len()];
        let has_year = date.year() >= 1000 || written.contains(&format!("{:04}", date.year()));
        if !has_year || (spelling == COMPACT && written.len() != 8) {
            return None;
        }
        if rest.is_empty() {
            return Some(Self { date, time: None, zone: None });
        }
        let rest = rest.strip_prefix(['T', 't', ' ', ',', '_'])?.trim_start();
        // Where numbers have a decimal comma, so do seconds.
        let rest =
            if rest.contains(',') { Cow::Owned(rest.replace(',', ".")) } else { rest.into() };
        TIMES.iter().find_map(|spelling| {
            let (time, zone) = NaiveTime::parse_and_remainder(&rest, spelling).ok()?;
            let zone = if zone.is_empty() { None } else { Some(Zone::offset(zone.trim_start())?) };
            Some(Self { date, time: Some(time), zone })
        })
    }

    /// Under any spelling. Which of day and month is which may be wrong.
    pub fn glance(text: &str) -> Option<Self> {
        let plausible =
            (8..64).contains(&text.len()) && text.contains(|c: char| c.is_ascii_digit());
        let mut spellings = DATES.iter().filter(|spelling| plausible && spelling.0 != COMPACT);
        spellings.find_map(|spelling| Self::read(text, spelling.0))
    }
}

impl Parser {
    /// The spelling that reads furthest down the column.
    pub fn date_spelling(&self, cells: &StringViewArray) -> Result<&'static str> {
        let allowed = |order: Option<bool>| order.zip(self.day_first).is_none_or(|(a, b)| a == b);
        let mut left: Vec<_> = DATES.iter().filter(|s| allowed(s.1)).map(|s| s.0).collect();
        let mut doubt = None;
        for (row, text) in values(cells) {
            let read =
                |&spelling: &&'static str| Some((spelling, Moment::read(text, spelling)?.date));
            let readings: Vec<_> = left.iter().filter_map(read).collect();
            match readings[..] {
                [] => return Ok(left[0]),
                [(only, _)] => return Ok(only),
                [(_, a), (_, b), ..] if a != b => doubt = doubt.or(Some((row, text, a, b))),
                _ => {}
            }
            left = readings.into_iter().map(|reading| reading.0).collect();
        }
        let Some((row, text, a, b)) = doubt else { return Ok(left[0]) };
        let text = quote(text);
        Err(error!(Format, "{text} may be {a} or {b}; set `day_first` to true or false")
            .at_position(row))
    }

    pub(crate) fn dates(&self, cells: &StringViewArray) -> Result<Column> {
        let spelling = self.date_spelling(cells)?;
        let read = |text: &str| {
            let Moment { date, time, zone } = moment(text, spelling)?;
            match time.is_none_or(|time| time == NaiveTime::MIN) && zone.is_none() {
                true => Ok(Date::from_unix_days(date.to_epoch_days())),
                false => Err(Some("a `Timestamp` would keep its time")),
            }
        };
        Column::of(each(cells, read, &Kind::Date)?)
    }

    pub(crate) fn timestamps(&self, cells: &StringViewArray) -> Result<Column> {
        let spelling = self.date_spelling(cells)?;
        let read = |text: &str| {
            let Moment { date, time, zone } = moment(text, spelling)?;
            let zone = zone.or(self.zone).ok_or("it gives no time zone, so set `zone`")?;
            Ok(zone.instant(date.and_time(time.unwrap_or(NaiveTime::MIN)))?)
        };
        Column::of(each(cells, read, &Kind::Timestamp)?)
    }
}

fn moment(text: &str, spelling: &str) -> Result<Moment, Option<&'static str>> {
    Moment::read(text, spelling).ok_or_else(|| {
        Some(match Moment::glance(text) {
            Some(_) => "the column's dates must all be spelt one way",
            None if text.parse::<f64>().is_ok() => {
                "if that is a spreadsheet's day number, format the column as dates"
            }
            None if text
                .split_once([' ', 'T'])
                .is_some_and(|it| Moment::glance(it.0).is_some()) =>
            {
                "write its time like 14:05:09.5, and any zone like Z or +01:00"
            }
            None => "write it like 2024-03-31, with a year of four digits",
        })
    })
}
