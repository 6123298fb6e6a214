//! The start times that recorders write into WAV files.
//!
//! The formats: EBU Tech 3285 for `bext`, and <https://github.com/riggsd/guano-spec>.

use super::header::{self, Header};
use crate::error::Result;
use crate::formats::start_time::Stated;
use crate::io::file::OpenFile;
use crate::time::Zone;
use chrono::{NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

/// Where the date, the time and the count of samples since midnight lie in a `bext` chunk.
const BEXT_TIMES: std::ops::Range<usize> = 320..346;

/// The start that the file states. One with a zone outranks one without.
pub fn stated_start(file: &OpenFile) -> Result<Option<Stated>> {
    let (header, mut found) = (Header::read(file)?, [None; 3]);
    header::each_chunk(file, &header, &[b"guan", b"LIST", b"bext"], |name, body| match name {
        b"guan" => found[0] = guano(&String::from_utf8_lossy(body)),
        b"LIST" => found[1] = found[1].or(audiomoth(&String::from_utf8_lossy(body))),
        _ => found[2] = broadcast(body, header.layout.rate),
    })?;
    Ok(found.into_iter().flatten().min_by_key(|stated| stated.zone.is_none()))
}

/// `Timestamp: 2024-03-01T06:00:00.5+01:00`, with or without the zone.
fn guano(text: &str) -> Option<Stated> {
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    let value = fields.find(|(key, _)| key.trim() == "Timestamp")?.1;
    iso_8601(value)
}

fn iso_8601(value: &str) -> Option<Stated> {
    let value = value.trim_matches(|c: char| c.is_whitespace() || c == '\0').replacen(' ', "T", 1);
    let (clock, zone) = NaiveDateTime::parse_and_remainder(&value, "%Y-%m-%dT%H:%M:%S%.f").ok()?;
    Some(Stated { clock, zone: if zone.is_empty() { None } else { Some(offset(zone)?) } })
}

/// `Recorded at 06:00:00 01/03/2024 (UTC-3:30) by AudioMoth`
fn audiomoth(text: &str) -> Option<Stated> {
    // A clip that OpenSoundscape saved quotes the comment of its whole recording, beside its own start.
    if let Some((_, json)) = text.split_once("opso_metadata{") {
        return iso_8601(json.split_once("\"recording_start_time\"")?.1.split('"').nth(1)?);
    }
    let (_, text) = text.split_once("Recorded at ").filter(|it| it.1.contains("AudioMoth"))?;
    let (clock, rest) =
        NaiveDateTime::parse_and_remainder(text, "%H:%M:%S%.f %d/%m/%Y (UTC").ok()?;
    let zone = match rest.split_once(')')?.0 {
        "" => Zone::UTC,
        hours => offset(hours)?,
    };
    Some(Stated { clock, zone: Some(zone) })
}

/// Recorders may write the hours with one digit.
fn offset(text: &str) -> Option<Zone> {
    Zone::offset(text).or_else(|| Zone::offset(&format!("{}0{}", text.get(..1)?, text.get(1..)?)))
}

fn broadcast(body: &[u8], rate: u32) -> Option<Stated> {
    let (text, samples) = body.get(BEXT_TIMES)?.split_last_chunk::<8>()?;
    // Any character may part the numbers.
    let number = |at: usize, len| str::from_utf8(&text[at..at + len]).ok()?.parse::<u32>().ok();
    let date = NaiveDate::from_ymd_opt(number(0, 4)? as i32, number(5, 2)?, number(8, 2)?)?;
    let coarse = date.and_hms_opt(number(10, 2)?, number(13, 2)?, number(16, 2)?)?;
    // The count is exact, but editors and timecode generators use it for a place in a session.
    let exact = || {
        let samples = u128::from(u64::from_le_bytes(*samples));
        let nanos = i64::try_from((samples * 1_000_000_000).checked_div(rate.into())?).ok()?;
        let at = date.and_time(NaiveTime::MIN).checked_add_signed(TimeDelta::nanoseconds(nanos))?;
        ((at - coarse).abs() < TimeDelta::seconds(2)).then_some(at)
    };
    Some(Stated { clock: exact().unwrap_or(coarse), zone: None })
}
