//! Coordinates that are stored only at some indexes: CF's tie points, and Xdas's runs of samples.

use super::coordinates::{Neighbours, Variable};
use super::line::{Line, step_of};
use super::units::length;
use crate::dims::Rate;
use crate::error::{Result, ensure, error};
use serde_json::Value;
use std::collections::BTreeMap;

const INTERPOLATION: &str = "coordinate_interpolation";
const SAMPLING: &str = "coordinate_sampling";

type Attributes = BTreeMap<String, Value>;

/// Whether an array's attribute of this name tells of such coordinates.
pub fn are_named_by(attribute: &str) -> bool {
    [INTERPOLATION, SAMPLING].contains(&attribute)
}

pub struct Ties<'a> {
    pub values: Variable<'a>,
    /// The index of each value or, for runs, how many samples it begins.
    places: Variable<'a>,
    are_runs: bool,
    rate: Option<Rate>,
}

/// The entries of a list such as `time: time_indices time_points distance: ..`.
fn entries<'a>(attributes: &'a Attributes, name: &str) -> Vec<(&'a str, Vec<&'a str>)> {
    let mut entries: Vec<(_, Vec<_>)> = Vec::new();
    for word in attributes.get(name).and_then(Value::as_str).unwrap_or("").split_whitespace() {
        match (word.strip_suffix(':'), entries.last_mut()) {
            (Some(key), _) => entries.push((key, Vec::new())),
            (None, Some((_, words))) => words.push(word),
            (None, None) => {}
        }
    }
    entries
}

/// The rate of steps that are `step` long, and `count` times shorter than that.
fn rate(step: f64, units: Option<&Value>, count: f64) -> Option<Rate> {
    match units.and_then(Value::as_str) {
        Some(unit) => {
            let nanos = u64::try_from((step as i128).checked_mul(length(unit)?)?).ok()?;
            Rate::new((count as u64).checked_mul(1_000_000_000)?, nanos).ok()
        }
        None => Rate::try_from(count / step).ok(),
    }
}

fn stated_rate(rule: &Attributes) -> Option<Rate> {
    let count = rule.get("sampling_denominator").and_then(Value::as_f64);
    let name = if count.is_some() { "sampling_numerator" } else { "sampling_interval" };
    rate(rule.get(name)?.as_f64()?, rule.get(&format!("{name}_units")), count.unwrap_or(1.0))
}

impl<'a> Ties<'a> {
    /// Those that an array with these attributes has along `dim`, the one named after it first.
    pub fn along(dim: &str, array: &Attributes, beside: &'a dyn Neighbours) -> Result<Vec<Self>> {
        let find = |name: &str| {
            beside.named(name)?.ok_or_else(|| error!(Format, "the variable {name:?} is missing"))
        };
        let mut found = Vec::new();
        for (attribute, are_runs) in [(INTERPOLATION, false), (SAMPLING, true)] {
            for (key, words) in
                entries(array, attribute).into_iter().take(crate::limits::DIMENSIONS)
            {
                let (values, places, rate) = match words[..] {
                    // Xdas once wrote the mapping itself here.
                    [places, values] if key == dim => {
                        let rule = beside.named(&format!("{dim}_interpolation"))?;
                        (
                            find(values)?,
                            find(places)?,
                            rule.and_then(|it| stated_rate(&it.attributes)),
                        )
                    }
                    [rule] => {
                        let rule = find(rule)?;
                        let is_linear =
                            are_runs || rule.text("interpolation_name") == Some("linear");
                        let mapping = entries(&rule.attributes, "tie_point_mapping");
                        let [(along, names)] = &mapping[..] else { continue };
                        let (true, [first, second]) = (*along == dim && is_linear, &names[..])
                        else {
                            continue;
                        };
                        match stated_rate(&rule.attributes) {
                            // And it once kept the step as the value of the rule.
                            None if are_runs => {
                                let step = rule.floats()?.first().copied().unwrap_or(0.0);
                                let rate = rate(step, rule.attributes.get("units"), 1.0);
                                (find(first)?, find(second)?, rate)
                            }
                            rate => (find(key)?, find(first)?, rate),
                        }
                    }
                    _ => continue,
                };
                found.push(Self { values, places, are_runs, rate });
            }
        }
        found.sort_by_key(|it| it.values.name != format!("{dim}_values"));
        Ok(found)
    }

    /// The line of `len` samples, given that of the values alone.
    pub fn spread(&self, values: Line, len: usize) -> Result<Line> {
        let places: Vec<_> = self.places.floats()?.into_iter().map(|it| it as usize).collect();
        let unfit = || error!(Format, "{:?} does not suit {len} samples", self.places.name);
        ensure!(places.len() == values.positions.len(), Format, "{}", unfit().message());
        let (mut indexes, mut positions, mut at) = (Vec::new(), Vec::new(), 0_usize);
        for (place, position) in places.into_iter().zip(values.positions) {
            if !self.are_runs {
                indexes.push(place);
                positions.push(position);
                continue;
            }
            let step = step_of(self.rate.ok_or_else(unfit)?);
            for offset in [0, place.saturating_sub(1)].into_iter().take(place) {
                indexes.push(at.saturating_add(offset));
                positions.push(position + (offset as f64 * step).round().min(1e27) as i128);
            }
            at = at.saturating_add(place);
        }
        let ends = indexes.first().zip(indexes.last()).map(|(first, last)| (*first, *last));
        let fits = ends == len.checked_sub(1).map(|last| (0, last));
        ensure!(fits && indexes.is_sorted_by(|a, b| a < b), Format, "{}", unfit().message());
        Ok(Line { positions, indexes: Some(indexes), noise: values.noise, rate: self.rate })
    }
}
