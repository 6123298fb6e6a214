use super::*;
use patchframe::{Date, Interval, Timestamp, Zone};
use std::time::Duration;

const DAY: i64 = 86_400_000_000_000;

fn instants<const N: usize>(texts: [&str; N]) -> [Timestamp; N] {
    texts.map(|text| text.parse().unwrap())
}

fn dates<const N: usize>(texts: [&str; N]) -> [Date; N] {
    texts.map(|text| text.parse().unwrap())
}

/// The year, month and day, read from the date's text.
fn civil(day: i64) -> (i32, u32, u32) {
    let text = Date::from_unix_days(day as i32).to_string();
    (text[..4].parse().unwrap(), text[5..7].parse().unwrap(), text[8..].parse().unwrap())
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn periods_start_on_the_last_day_that_could_start_one(
        nanos in prop::collection::vec(-30_000 * DAY..30_000 * DAY, 0..8),
        hours in -11..12_i64,
        count in 1..4_u16,
    ) {
        let zone = Zone::named(&format!("{hours:+03}:00"))?;
        let (input, offset) = (one(nanos.iter().copied().map(Timestamp::from_unix_nanos)), hours * DAY / 24);
        let days: Vec<_> = nanos.iter().map(|at| (at + offset).div_euclid(DAY)).collect();
        let (wide, count32) = (i64::from(count), u32::from(count));
        let months = |every: u32| move |day| {
            let (year, month, day) = civil(day);
            day == 1 && (12 * year as u32 + month - 1).is_multiple_of(every * count32)
        };
        let periods: [(_, &dyn Fn(i64) -> bool); 5] = [
            (Interval::days(count32), &|day| day % wide == 0),
            (Interval::weeks(count32), &|day| (day + 3) % (7 * wide) == 0),
            (Interval::months(count32), &months(1)),
            (Interval::quarters(count), &months(3)),
            (Interval::years(count), &months(12)),
        ];
        for (period, starts) in periods {
            let period = period.in_zone(zone);
            let firsts = days.iter().map(|&day| (i64::MIN..=day).rev().find(|&day| starts(day)).unwrap());
            let expected: Vec<_> = firsts.map(|day| day * DAY - offset).collect();
            prop_assert_eq!(&values(&input, |c| c.v.truncate(period).unix_nanos())?, &expected);
            let by_date = values(&input, |c| c.v.in_zone(zone).date().truncate(period).midnight(zone).unix_nanos())?;
            prop_assert_eq!(by_date, expected);
        }
        let span = 5 * wide * DAY / 24;
        let expected: Vec<_> = nanos.iter().map(|at| at - (at + offset).rem_euclid(span)).collect();
        let period = Interval::hours(5 * count32).in_zone(zone);
        prop_assert_eq!(values(&input, |c| c.v.truncate(period).unix_nanos())?, expected);

        let parts = input.column(|c| {
            let local = c.v.in_zone(zone);
            (local.year(), local.month(), local.day(), local.weekday(), local.hour())
        })?;
        for (row, &day) in days.iter().enumerate() {
            prop_assert_eq!((parts.0[row], parts.1[row], parts.2[row]), civil(day));
            prop_assert_eq!(i64::from(parts.3[row]), (day + 3).rem_euclid(7) + 1);
            prop_assert_eq!(i64::from(parts.4[row]), (nanos[row] + offset).rem_euclid(DAY) / (DAY / 24));
        }
    }
}

#[test]
fn parts_and_formats() -> Result {
    let input = one(instants(["2021-01-03T23:58:07.5Z"]));
    let parts = |c: Cols<One<Timestamp>>| {
        let v = c.v;
        (
            v.iso_year(),
            v.iso_week(),
            v.quarter(),
            v.day_of_year(),
            v.minute(),
            v.second(),
            v.nanosecond(),
        )
    };
    assert_eq!(input.values(parts)?.next().unwrap()?, (2020, 53, 1, 3, 58, 7, 500_000_000));
    let india = Zone::named("+05:30")?;
    assert_eq!(values(&input, |c| c.v.in_zone(india).format("%d/%m %H:%M"))?, ["04/01 05:28"]);
    assert_eq!(values(&input, |c| c.v.to_text().parse::<Timestamp>())?, values(&input, |c| c.v)?);

    let text = one(["04/01/2021 05:30".to_owned()]);
    let parsed = values(&text, |c| c.v.parse_timestamp("%d/%m/%Y %H:%M", india))?;
    assert_eq!(parsed, instants(["2021-01-04T00:00:00Z"]));
    let offset = values(&text, |c| c.v.concat("+0100").parse_timestamp("%d/%m/%Y %H:%M%z", india))?;
    assert_eq!(offset, instants(["2021-01-04T04:30:00Z"]));
    assert_eq!(values(&text, |c| c.v.parse_date("%m/%d/%Y %H:%M"))?, dates(["2021-04-01"]));
    fails(text.column(|c| c.v.parse_date("%Y-%m-%d")), Format, &["row 0", "04/01/2021"]);
    fails(
        text.defer().sort_by(|c| c.v.parse_timestamp("%F %R %Z", india)),
        InvalidArgument,
        &["%Z"],
    );
    fails(input.defer().sort_by(|c| c.v.format("%Q")), InvalidArgument, &["%Q"]);
    fails(input.defer().sort_by(|c| c.v.date().format("%H")), InvalidArgument, &["`Date`"]);
    Ok(())
}

#[test]
fn sums_and_differences() -> Result {
    let days = one(dates(["2024-01-31", "2023-12-31"]));
    assert_eq!(
        values(&days, |c| c.v.plus(Interval::months(1)))?,
        dates(["2024-02-29", "2024-01-31"])
    );
    assert_eq!(
        values(&days, |c| c.v.minus(Interval::weeks(1)))?,
        dates(["2024-01-24", "2023-12-24"])
    );
    assert_eq!(values(&days, |c| c.v.plus_days(-31))?, dates(["2023-12-31", "2023-11-30"]));
    assert_eq!(values(&days, |c| c.v.days_since(c.v.lag(1)))?, [None, Some(-31)]);

    let times = one(instants(["2024-01-31T10:00:00Z", "2024-01-31T10:00:01.5Z"]));
    let gap = |c: Cols<One<Timestamp>>| c.v.since(c.v.lag(1));
    assert_eq!(values(&times, gap)?, [None, Some(Duration::from_millis(1500))]);
    assert_eq!(values(&times, |c| gap(c).as_seconds())?[1], Some(1.5));
    assert_eq!(values(&times, |c| gap(c).as_nanos())?[1], Some(1_500_000_000));
    assert_eq!(values(&times, |c| c.v.minus(gap(c)))?, values(&times, |c| c.v.lag(1))?);
    assert_eq!(values(&times, |c| c.v.seconds_since(c.v.lead(1)))?, [Some(-1.5), None]);
    assert_eq!(values(&times, |c| c.v.plus(Duration::from_hours(14)).month())?, [2, 2]);
    assert_eq!(
        values(&times, |c| c.v.plus(Interval::months(1)))?[..1],
        instants(["2024-02-29T10:00:00Z"])
    );
    let from_millis = values(&one([-1500_i64]), |c| c.v.to_timestamp(Duration::from_millis(1)))?;
    assert_eq!(from_millis, instants(["1969-12-31T23:59:58.5Z"]));
    fails(times.column(|c| c.v.since(c.v.lead(1))), Overflow, &["row 0", "seconds_since"]);
    Ok(())
}

#[test]
fn times_past_the_calendar_are_errors() {
    let ends = one([0, i64::MIN, i64::MAX].map(Timestamp::from_unix_nanos));
    fails(ends.column(|c| c.v.truncate(Interval::hours(1))), Overflow, &["row 1"]);
    fails(ends.column(|c| c.v.truncate(Interval::years(1))), Overflow, &["row 1"]);
    fails(ends.column(|c| c.v.plus(Interval::days(1))), Overflow, &["row 2"]);
    fails(ends.column(|c| c.v.plus(Interval::weeks(u32::MAX))), Overflow, &["row 0"]);
    fails(ends.column(|c| c.v.minus(Duration::MAX)), Overflow, &["row 0"]);
    let days = one([0, i32::MAX].map(Date::from_unix_days));
    fails(days.column(|c| c.v.year()), Overflow, &["row 1"]);
    fails(days.column(|c| c.v.plus_days(i64::MAX)), Overflow, &["row 0"]);
    fails(days.defer().sort_by(|c| c.v.plus(Interval::hours(1))), InvalidArgument, &["whole days"]);
    fails(days.resample(|c| c.v, Interval::months(0)), InvalidArgument, &["0 months"]);
    fails(ends.defer().sort_by(|c| c.v.truncate(Duration::ZERO)), InvalidArgument, &["period"]);
}

#[test]
fn resampling_groups_by_the_start_of_each_period() -> Result {
    #[derive(Schema, Debug, PartialEq)]
    struct Bar {
        start: Timestamp,
        rows: u64,
    }
    let times = ["1969-12-31T23:59:59Z", "1970-01-01T00:10:00Z", "1969-12-31T23:55:00Z"];
    let bars = replayed(&one(instants(times)), |it| {
        it.resample(|c| c.v, Interval::minutes(5))?
            .agg(|start, _| Aggs::<Bar> { start, rows: count() })
    })?;
    let [_, second, first] = instants(times);
    assert_eq!(rows(&bars)?, [Bar { start: first, rows: 2 }, Bar { start: second, rows: 1 }]);
    Ok(())
}

#[test]
fn the_first_and_last_of_a_period_follow_the_time() -> Result {
    #[derive(Schema, Debug, PartialEq)]
    struct Bar {
        open: Timestamp,
        close: Timestamp,
    }
    let times = instants(["2024-01-01T00:03:00Z", "2024-01-01T00:01:00Z", "2024-01-01T00:02:00Z"]);
    let bars = replayed(&one(times), |it| {
        it.resample(|c| c.v, Interval::minutes(5))?
            .agg(|_, c| Aggs::<Bar> { open: c.v.first(), close: c.v.last() })
    })?;
    assert_eq!(rows(&bars)?, [Bar { open: times[1], close: times[0] }]);
    Ok(())
}

#[cfg(feature = "time-zones")]
#[test]
fn periods_and_sums_follow_the_clocks_where_they_change() -> Result {
    let check = |zone: &str,
                 from: &str,
                 change: fn(Expr<Timestamp>, Zone) -> Expr<Timestamp>,
                 to| {
        let zone = Zone::named(zone).unwrap();
        assert_eq!(values(&one(instants([from])), |c| change(c.v, zone)).unwrap(), instants([to]));
    };
    let day = |at: Expr<Timestamp>, zone| at.truncate(Interval::days(1).in_zone(zone));
    let hour = |at: Expr<Timestamp>, zone| at.truncate(Interval::hours(1).in_zone(zone));
    let next = |at: Expr<Timestamp>, zone| at.plus(Interval::days(1).in_zone(zone));
    let last = |at: Expr<Timestamp>, zone| at.minus(Interval::days(1).in_zone(zone));
    let oslo = "Europe/Oslo";
    check(oslo, "2024-03-31T23:30:00+02:00", day, "2024-03-31T00:00:00+01:00");
    check(oslo, "2024-10-27T02:30:00+02:00", hour, "2024-10-27T02:00:00+02:00");
    check(oslo, "2024-10-27T02:30:00+01:00", hour, "2024-10-27T02:00:00+01:00");
    check(oslo, "2024-03-30T12:00:00+01:00", next, "2024-03-31T12:00:00+02:00");
    check(oslo, "2024-03-30T02:30:00+01:00", next, "2024-03-31T03:30:00+02:00");
    check(oslo, "2024-10-26T02:30:00+02:00", next, "2024-10-27T02:30:00+02:00");
    check(oslo, "2024-10-28T02:30:00+01:00", last, "2024-10-27T02:30:00+01:00");
    // Midnight was skipped in the first, and came twice in the second.
    check("America/Sao_Paulo", "2018-11-04T12:00:00-02:00", day, "2018-11-04T01:00:00-02:00");
    check("America/Havana", "2023-11-05T12:00:00-05:00", day, "2023-11-05T00:00:00-04:00");

    let (text, oslo) = (one(["2024-10-27 02:30".to_owned()]), Zone::named(oslo)?);
    fails(text.column(|c| c.v.parse_timestamp("%F %R", oslo)), Format, &["clocks changed"]);
    Ok(())
}
