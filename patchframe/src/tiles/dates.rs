//! Files whose times have no rate of their own: one step each, months, or uneven steps.

use super::grid::Division;
use super::kind::Kind;
use super::placing::{by_start, end_to_end};
use super::record::{Record, describe};
use super::{order, paths};
use crate::dims::calendar::{Calendar, SECOND};
use crate::dims::{Rate, Scale, Ticks, Unit};
use crate::error::{Result, bail, ensure};
use crate::source::dates::{Dates, Dating, MONTHLY_SLACK, Spacing};
use crate::source::{ArrayInfo, ItemKey, Overlap};
use num_integer::Integer;

/// The share of a step by which the dates of single steps may miss their places.
const JITTER: f64 = 0.02;

/// The last date of a file with uneven steps. Refuses a file whose clock cannot be read.
pub fn last_of(info: &ArrayInfo, along: usize) -> Result<Option<i64>> {
    match info.dates_along(along) {
        Some(Dates::Unread(why)) => bail!(
            Unsupported,
            "{why}; so its place is not known. To join files in an order of your own, open each \
             and take the `concat` step of `Lazy`"
        ),
        Some(Dates::Read { dating, last, .. }) => {
            Ok((dating.spacing == Spacing::Uneven).then_some(*last))
        }
        None => Ok(None),
    }
}

impl Kind {
    fn calendar(&self) -> Option<Calendar> {
        self.dating.map(|it| it.calendar).or_else(|| Calendar::of(self.clock.as_ref()?))
    }

    fn is_single(&self) -> bool {
        self.dating.is_some_and(|it| it.spacing == Spacing::Single)
    }

    /// Lets files of one step have the steps of `other`. Files of none have no calendar to clash.
    pub fn adopt_steps(&mut self, other: &Self, is_empty: bool) {
        let suits = other.calendar().is_some() && (is_empty || self.calendar() == other.calendar());
        if self.is_single() && suits {
            self.scales.extend(other.scales.iter().filter(|it| Some(it.0) == other.along).cloned());
            (self.clock, self.dating) = (other.clock.clone(), other.dating);
        }
    }

    /// Gives files of one step the rate that they have together, or takes it away again.
    pub fn set_shared_rate(&mut self, rate: Option<Rate>) {
        let (Some(dating), Some(along), true) = (self.dating, self.along, self.is_single()) else {
            return;
        };
        self.scales.retain(|(dim, _)| *dim != along);
        self.clock = rate.map(|_| dating.calendar.unit());
        let units = [Unit::SECONDS, dating.calendar.unit()];
        self.scales
            .extend(units.into_iter().filter_map(|it| Some((along, Scale::new(it, rate?, 0)))));
    }
}

/// The different dates at which files start, in order.
fn starts(records: &[Record], calendar: Calendar) -> Vec<i128> {
    let filled = records.iter().filter(|record| record.len > 0);
    let mut dates: Vec<_> = filled.map(|it| i128::from(it.start) * calendar.tick()).collect();
    dates.sort_unstable();
    dates.dedup();
    dates
}

fn steps(dates: &[i128]) -> impl Iterator<Item = i128> + Clone {
    dates.array_windows().map(|[from, to]| to - from)
}

/// The rate of files that hold one step each, if they lie on one grid that is not of months.
pub fn shared_rate(kind: &Kind, records: &[Record]) -> Option<Rate> {
    let calendar = kind.calendar().filter(|_| kind.is_single())?;
    let dates = starts(records, calendar);
    let (least, span) = (steps(&dates).min()?, dates.last()? - dates[0]);
    let common = steps(&dates).fold(0, |common, step| step.gcd(&common));
    let is_exact = common == least || span / common <= 4 * dates.len() as i128;
    if calendar.months(&dates, if is_exact { 0 } else { MONTHLY_SLACK }).is_some() {
        return None;
    }
    let count: i128 = steps(&dates).map(|step| (step + least / 2) / least).sum();
    let fits = |step: &i128| {
        let mut misses = dates.iter().map(|date| (date - dates[0]) % step);
        misses.all(|miss| miss.min(step - miss) as f64 <= JITTER * *step as f64)
    };
    let near = [60 * SECOND, SECOND, 1].map(|by| ((span / count + by / 2) / by * by).max(1));
    let is_near = |step: &i128| (step - span / count).abs() <= step / 2 && fits(step);
    let step = if is_exact { common } else { near.into_iter().find(is_near)? };
    let shared = step.gcd(&SECOND);
    Rate::new((SECOND / shared) as u64, (step / shared).try_into().ok()?).ok()
}

/// Places files that are in order of date, and have no rate. Given a file and the next, `last_of`
/// gives the last date of the first, if they may overlap.
pub fn place(
    records: &[Record],
    Dating { calendar, spacing }: Dating,
    (overlap, lost): (Overlap, &[ItemKey]),
    last_of: impl Fn(&Record, &Record) -> Result<Option<i64>>,
) -> Result<(Vec<usize>, Division)> {
    let months = match spacing {
        Spacing::Months(step) => Some(step),
        Spacing::Uneven => None,
        Spacing::Single => calendar
            .months(&starts(records, calendar), MONTHLY_SLACK)
            .map(|months| steps(&months).fold(0, |common, step| step.gcd(&common)).max(1) as u64),
    };
    if let Some(step) = months {
        let month = |it: &Record| calendar.month(i128::from(it.start) * calendar.tick()) as i64;
        let by_month: Vec<_> =
            records.iter().map(|it| Record { start: month(it), ..it.clone() }).collect();
        let origin = by_month.iter().find(|it| it.len > 0).map_or(0, |it| it.start);
        let clock = Scale::new(Unit::new("month", Ticks::Whole), Rate::new(1, step)?, origin);
        return by_start(&by_month, clock, &Default::default(), overlap);
    }
    let filled: Vec<_> = records.iter().filter(|record| record.len > 0).collect();
    for [one, next] in filled.array_windows() {
        ensure!(
            last_of(one, next)?.unwrap_or(one.start) < next.start,
            Conflict,
            "{} overlaps {} in time, and their steps are uneven; leave one of them out",
            describe(&next.key),
            describe(&one.key)
        );
    }
    if let Some(key) = lost.first().filter(|_| !order::is_by_name(filled.iter().map(|it| &it.key)))
    {
        let name = describe(key);
        bail!(
            Conflict,
            "{name} cannot be read, and uneven times do not show its place; mend or remove it"
        );
    }
    let before =
        |key| records.partition_point(|it| it.len == 0 || paths::by_name(&it.key, key).is_le());
    end_to_end(records, &lost.iter().map(before).collect::<Vec<_>>())
}
