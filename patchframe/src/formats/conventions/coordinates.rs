//! Finds the coordinates of an array's dimensions, and gives it their rates and starts.

use super::line::Line;
use super::ties::Ties;
use super::units::{TimeUnits, are_of_dates};
use super::values::{FILL_VALUE, default_fill, number};
use crate::array::{AnyArray, DType, Run, Shape, Working};
use crate::dims::calendar::{Calendar, SECOND};
use crate::dims::{Coordinate, Dimension, Distance, Metres, Position, Rate, Scale, Time, Unit};
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::limits;
use crate::source::ArrayInfo;
use crate::source::dates::{Dates, Dating, MONTHLY_SLACK, Spacing};
use crate::source::meaning::attribute::{MISSING, OFFSET, SCALE, UNIT};
use crate::time::Timestamp;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;

/// Dimensions that no clock is looked for along, which at a URL takes several requests.
const TIMELESS: &[&str] =
    &["band", "c", "channel", "lat", "latitude", "lon", "longitude", "x", "y", "z"];
/// The most names that are tried from an array's list of coordinates.
const MOST_LISTED: usize = 64;
/// Billionths past any date or distance, with room for the arithmetic on them.
const FARTHEST: i128 = 1 << 90;

type Read<'a> = Box<dyn Fn(&[Run]) -> Result<AnyArray> + 'a>;

/// A variable that may be a coordinate.
pub struct Variable<'a> {
    pub name: String,
    pub dims: Vec<String>,
    pub shape: Shape,
    pub attributes: BTreeMap<String, Value>,
    /// Gives a region that is in bounds and not empty. Absent if it does not hold numbers.
    pub read: Option<Read<'a>>,
}

/// The variables around an array.
pub trait Neighbours {
    /// The nearest one of this name.
    fn named(&self, name: &str) -> Result<Option<Variable<'_>>>;

    /// The one that belongs to the array's dimension number `_axis`, which is called `dim`.
    fn of_dimension(&self, _axis: usize, dim: &str) -> Result<Option<Variable<'_>>> {
        Ok(self.named(dim)?.filter(|variable| variable.dims == [dim]))
    }
}

impl Variable<'_> {
    pub fn text(&self, attribute: &str) -> Option<&str> {
        self.attributes.get(attribute)?.as_str()
    }

    fn number(&self, attribute: &str) -> Option<f64> {
        self.attributes.get(attribute).and_then(number)
    }

    fn holds_dates(&self) -> bool {
        let is_worded = self.read.is_none() && is_named_as_time(&self.name);
        is_worded || self.text(UNIT).is_some_and(are_of_dates)
    }

    /// Reads a list or one number in growing parts, so that a header alone takes no memory.
    fn for_each_part(&self, mut visit: impl FnMut(AnyArray) -> Result) -> Result {
        let (name, most) = (&self.name, limits::COORDINATE_VALUES);
        let read = self.read.as_ref().filter(|_| self.shape.len() < 2);
        let read = read.ok_or_else(|| error!(Unsupported, "{name:?} is not a list of numbers"))?;
        let (len, mut done) = (self.shape.first().copied().unwrap_or(1), 0);
        ensure!(len <= most, Limit, "{name:?} has {len} values, and the limit is {most}");
        while done < len {
            let part = done..len.min(8 * done + (1 << 16));
            let values = read(&[part.clone().into()][..self.shape.len()])?;
            let size = values.dtype().size();
            let is_unwritten = part.len() >= 1 << 16
                && values.bytes()[size..] == values.bytes()[..values.bytes().len() - size];
            ensure!(!is_unwritten, Format, "{name:?} has one value throughout");
            visit(values)?;
            done = part.end;
        }
        Ok(())
    }

    pub fn floats(&self) -> Result<Vec<f64>> {
        let mut all = Vec::new();
        self.for_each_part(|part| part.to_floats().map(|floats| all.extend(floats)))?;
        Ok(all)
    }

    /// Its values, of which each is `unit` billionths, counted from `origin`.
    fn line(&self, unit: i128, origin: i128) -> Result<Line> {
        let (mut positions, mut noise) = (Vec::new(), 0.0_f64);
        let (scale, offset) = (self.number(SCALE), self.number(OFFSET));
        self.for_each_part(|part| {
            let (dtype, floats) = (part.dtype(), part.to_floats()?);
            let usual = default_fill(dtype).filter(|_| dtype.size() > 2).map(f64::from);
            let markers = [self.number(FILL_VALUE), self.number(MISSING), usual];
            let is_given = |it: &f64| it.is_finite() && !markers.contains(&Some(*it));
            ensure!(floats.iter().all(is_given), Format, "{:?} has missing values", self.name);
            if dtype.is_exact() && scale.or(offset).is_none() {
                let mut whole = vec![0; floats.len()];
                i128::load(dtype, part.bytes(), &mut whole);
                positions.extend(whole.into_iter().map(|it| it * unit + origin));
                return Ok(());
            }
            let precision = if dtype == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };
            for stored in floats {
                let value = stored * scale.unwrap_or(1.0) + offset.unwrap_or(0.0);
                noise = noise.max(value.abs() * precision * unit as f64);
                // The whole part is scaled apart, since the product of a large float would round.
                let whole = (value.trunc() as i128).saturating_mul(unit);
                let rest = (value.fract() * unit as f64).round() as i128;
                positions.push(whole.saturating_add(rest + origin));
            }
            Ok(())
        })?;
        let is_near = positions.iter().all(|it| (-FARTHEST..FARTHEST).contains(it));
        ensure!(is_near, Overflow, "{:?} has values that are too large", self.name);
        Ok(Line { positions, indexes: None, noise, rate: None })
    }
}

fn is_named_as_time(name: &str) -> bool {
    name.to_lowercase().contains(Time::NAME) || Time::ALIASES.contains(&name)
}

/// A dimension's coordinate.
enum Found<'a> {
    Dense(Variable<'a>),
    Tied(Box<Ties<'a>>),
}

impl<'a> Found<'a> {
    /// That of dates if there is one, and else the one that is named after the dimension.
    fn along(info: &ArrayInfo, axis: usize, beside: &'a dyn Neighbours) -> Result<Option<Self>> {
        let dim = &*info.dims[axis];
        if let Some(ties) = Ties::along(dim, &info.attributes, beside)?.into_iter().next() {
            return Ok(Some(Self::Tied(Box::new(ties))));
        }
        let own = beside.of_dimension(axis, dim)?;
        if own.as_ref().is_some_and(Variable::holds_dates) {
            return Ok(own.map(Self::Dense));
        }
        let listed = info.attributes.get("coordinates").and_then(Value::as_str).unwrap_or("");
        let unlisted = own.is_none().then_some(Time::NAME).filter(|name| *name != dim);
        let mut dated = Vec::new();
        for name in listed.split_whitespace().take(MOST_LISTED).chain(unlisted) {
            let found = if TIMELESS.contains(&name) { None } else { beside.named(name)? };
            dated.extend(found.filter(|it| it.dims == [dim] && it.holds_dates()));
        }
        let is_the_time = |it: &Variable<'_>| it.text("standard_name") == Some(Time::NAME);
        Ok(dated.into_iter().min_by_key(|it| !is_the_time(it)).or(own).map(Self::Dense))
    }

    fn values(&self) -> &Variable<'a> {
        match self {
            Self::Dense(values) => values,
            Self::Tied(ties) => &ties.values,
        }
    }

    fn line(&self, len: usize, unit: i128, origin: i128) -> Result<Line> {
        let values = self.values();
        match self {
            Self::Dense(_) => {
                let fits = values.shape[..] == [len];
                ensure!(fits, Format, "{:?} does not have {len} values", values.name);
                values.line(unit, origin)
            }
            Self::Tied(ties) => ties.spread(values.line(unit, origin)?, len),
        }
    }

    fn dates(&self, len: usize) -> Result<(Calendar, Line)> {
        let values = self.values();
        ensure!(values.read.is_some(), Unsupported, "{:?} does not hold numbers", values.name);
        let units = TimeUnits::parse(values.text(UNIT).unwrap_or(""), values.text("calendar"))?;
        let line = self.line(len, units.unit, units.epoch)?;
        let is_real = matches!(units.calendar, Calendar::Standard | Calendar::Proleptic);
        let fits = line.positions.iter().all(|&it| i64::try_from(line.rounded(it)).is_ok());
        Ok((if is_real && fits { Calendar::Utc } else { units.calendar }, line))
    }
}

/// Gives the array at `path` the clocks of its dimensions, and its distances along a fibre. A clock
/// that cannot be read is noted as such, and leaves the values readable.
pub fn add_coordinates(path: &Path, info: &mut ArrayInfo, beside: &dyn Neighbours) -> Result {
    let mut axes: Vec<_> = (0..info.dims.len()).filter(|_| info.named).collect();
    axes.retain(|&axis| {
        !info.is_dated(axis) && !TIMELESS.contains(&&*info.dims[axis].to_lowercase())
    });
    // The first clock is the array's.
    axes.sort_by_key(|&axis| info.dims[axis] != Time::NAME);
    for axis in axes {
        let found = Found::along(info, axis, beside);
        let is_time = match &found {
            Ok(found) => found.as_ref().is_some_and(|it| it.values().holds_dates()),
            Err(_) => is_named_as_time(&info.dims[axis]),
        };
        let added = found.and_then(|found| match found {
            Some(found) if is_time => add_clock(info, axis, found.dates(info.shape[axis])?),
            Some(found) => add_scale(info, axis, &found),
            None => Ok(()),
        });
        match added {
            Err(error) if error.kind() == ErrorKind::Changed => return Err(error),
            Err(error) if is_time => note_unread(path, info, axis, &error),
            _ => {}
        }
    }
    Ok(())
}

fn note_unread(path: &Path, info: &mut ArrayInfo, axis: usize, error: &Error) {
    let why = format!("the clock of `{}` cannot be read: {}", info.dims[axis], error.message());
    info.warn(path, &why);
    info.dates.push((axis, Dates::Unread(why)));
}

fn add_clock(info: &mut ArrayInfo, axis: usize, (calendar, line): (Calendar, Line)) -> Result {
    let dates = &line.positions;
    ensure!(dates.is_sorted(), Unsupported, "its times do not ascend");
    let ticks = |date: Option<&i128>| {
        let (date, tick) = (date.map_or(0, |&date| line.rounded(date)), calendar.tick());
        (date + tick / 2).div_euclid(tick) as i64
    };
    let (first, last) = (ticks(dates.first()), ticks(dates.last()));
    let months = |slack| {
        let months = calendar.months(dates, slack).filter(|_| line.indexes.is_none())?;
        let step = months.get(1)? - months[0];
        months.is_sorted_by(|a, b| b - a == step).then_some(Spacing::Months(step as u64))
    };
    // July and August are equally long, and are months all the same.
    let exact_months = months(line.noise as i128);
    let spacing = match line.even_rate().filter(|_| exact_months.is_none()) {
        Some(rate) => {
            let seconds = Scale::new(Unit::SECONDS, rate, 0);
            info.scales
                .extend([seconds, Scale::new(calendar.unit(), rate, first)].map(|it| (axis, it)));
            return Ok(());
        }
        None if dates.len() < 2 => Spacing::Single,
        None => months(MONTHLY_SLACK).unwrap_or(Spacing::Uneven),
    };
    info.dates.push((axis, Dates::Read { dating: Dating { calendar, spacing }, first, last }));
    Ok(())
}

/// Metres along a fibre, or the seconds of tie points that count from no date.
fn add_scale(info: &mut ArrayInfo, axis: usize, found: &Found<'_>) -> Result {
    let unit = match (&*info.dims[axis], found.values().text(UNIT), found) {
        (Distance::NAME, None | Some("m" | "meters" | "metres"), _) => {
            Unit::new(Metres::UNIT, f64::TICKS)
        }
        (Time::NAME, None | Some("s" | "seconds"), Found::Tied(_)) => Unit::SECONDS,
        _ => return Ok(()),
    };
    let line = found.line(info.shape[axis], SECOND, 0)?;
    let start = line.start().and_then(|start| start.try_into().ok());
    let scale = line.even_rate().zip(start).map(|(rate, start)| Scale::new(unit, rate, start));
    info.scales.extend(scale.map(|scale| (axis, scale)));
    Ok(())
}

/// The index, start and length of each piece of a recording.
pub type Pieces = Vec<(usize, i64, usize)>;

/// The rate and the pieces of a recording whose instants along `axis` are tie points.
pub fn tied_times(
    info: &ArrayInfo,
    axis: usize,
    beside: &dyn Neighbours,
) -> Option<(Rate, Pieces)> {
    let found = Found::along(info, axis, beside).ok()?.filter(|it| matches!(it, Found::Tied(_)))?;
    let (Calendar::Utc, line) = found.dates(info.shape[axis]).ok()? else { return None };
    let (rate, pieces) = line.pieces()?;
    let pieces = pieces.into_iter().map(|(at, start, len)| (at, line.rounded(start) as i64, len));
    Some((rate, pieces.collect()))
}

/// The clock as 0.1.0 rounded it, which is the one that its archives hold their files to.
pub fn add_first_clock(info: &mut ArrayInfo, beside: &dyn Neighbours) {
    let clock = |axis: usize| {
        let time = beside.of_dimension(axis, Time::NAME).ok()??;
        let units = TimeUnits::parse(time.text(UNIT)?, time.text("calendar")).ok()?;
        let is_real = matches!(units.calendar, Calendar::Standard | Calendar::Proleptic);
        let times = time.floats().ok().filter(|it| is_real && it.len() == info.shape[axis])?;
        let (&[first, .., last], unit) = (&times[..], units.unit as f64) else { return None };
        let mean = (last - first) * unit / (times.len() - 1) as f64;
        let fits = |step: &f64| {
            let miss = |(n, time): (usize, &f64)| (time - first) * unit - n as f64 * step;
            times.iter().enumerate().all(|it| miss(it).abs() < step / 1000.0)
        };
        let steps = [1e9, 1e6, 1e3, 1.0].map(|round| (mean / round).round() * round);
        let rate = Rate::new(1_000_000_000, steps.into_iter().find(fits)? as u64).ok()?;
        let start = ((first * unit / 1e3).round() as i64).checked_mul(1000)?;
        Some((axis, rate, start.checked_add(units.epoch.try_into().ok()?)?))
    };
    if let Some((axis, rate, start)) = info.dim(Time::NAME).ok().and_then(clock) {
        info.set_clock(axis, rate, Some(Timestamp::from_unix_nanos(start)));
    }
}
