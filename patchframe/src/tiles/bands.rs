//! The attributes that have an entry for each band or channel, which follow it when it is moved.

use super::manifest::Header;
use crate::dims::{Band, Channel, Dimension};
use crate::error::{Result, ensure};
use crate::formats::BAND_UNITS;
use crate::source::meaning::attribute::{ALPHA_BAND, BAND_NAMES, CHANNELS, OFFSET, SCALE, WHITE};
use serde_json::Value;
use std::collections::BTreeMap;

const LISTS: [&str; 6] = [SCALE, OFFSET, WHITE, BAND_NAMES, BAND_UNITS, CHANNELS];
/// Far more bands than any instrument has.
const MOST_LISTED: usize = 1 << 20;

/// What one array says of each of its bands.
#[derive(Clone)]
pub struct Bands(BTreeMap<String, Value>);

impl Bands {
    pub fn of(attributes: &BTreeMap<String, Value>) -> Self {
        let entry = |name: &str| Some((name.to_owned(), attributes.get(name)?.clone()));
        Self(LISTS.into_iter().chain([ALPHA_BAND]).filter_map(entry).collect())
    }

    /// Those of one array's bands, from number `first` on.
    pub fn after(&self, first: usize) -> Self {
        let rest = |(name, value): (&String, &Value)| {
            let rest = match value {
                Value::Array(all) => all.iter().skip(first).cloned().collect(),
                _ if name == ALPHA_BAND => value.as_u64()?.checked_sub(first as u64)?.into(),
                _ => value.clone(),
            };
            Some((name.clone(), rest))
        };
        Self(self.0.iter().filter_map(rest).collect())
    }

    fn entry(&self, name: &str, band: usize) -> Option<&Value> {
        match self.0.get(name)? {
            Value::Array(all) if all.len() == 1 && all[0].is_number() => all.first(),
            Value::Array(all) => all.get(band),
            one => Some(one),
        }
    }
}

impl Header {
    pub fn band_axis(&self) -> Option<usize> {
        self.axis(Band::NAME).or_else(|| self.axis(Channel::NAME))
    }

    /// Describes the array's bands, each of which is given as one of `parts` and a band of that.
    pub fn set_bands(
        &mut self,
        parts: &[Bands],
        bands: impl Iterator<Item = (usize, usize)> + Clone,
    ) -> Result {
        if parts.iter().all(|part| part.0.is_empty()) {
            return Ok(());
        }
        let is_too_long = bands.clone().nth(MOST_LISTED).is_some();
        ensure!(!is_too_long, Limit, "the tile array would describe over {MOST_LISTED} bands");
        for name in LISTS {
            let entries: Vec<_> =
                bands.clone().map(|(part, band)| parts[part].entry(name, band)).collect();
            let absent = match name {
                SCALE => 1.into(),
                OFFSET => 0.into(),
                WHITE => self.dtype.range()[1].into(),
                _ => Value::from(""),
            };
            let is_even = entries.iter().all(|entry| *entry == entries[0]);
            match entries.iter().flatten().next() {
                None => self.attributes.remove(name),
                Some(&one) if is_even && one.is_number() => {
                    self.attributes.insert(name.into(), one.clone())
                }
                Some(_) => {
                    let all = entries.iter().map(|entry| entry.unwrap_or(&absent).clone());
                    self.attributes.insert(name.into(), all.collect())
                }
            };
        }
        let is_alpha = |(part, band): (usize, usize)| {
            parts[part].0.get(ALPHA_BAND).is_some_and(|it| *it == band)
        };
        self.attributes.remove(ALPHA_BAND);
        self.attributes
            .extend(bands.clone().position(is_alpha).map(|at| (ALPHA_BAND.into(), at.into())));
        Ok(())
    }

    /// For an array whose bands are no longer a dimension that is known as such.
    pub fn forget_bands(&mut self) -> Result {
        let varies =
            |value: &Value| value.as_array().is_some_and(|all| all.iter().any(|it| *it != all[0]));
        ensure!(
            ![SCALE, OFFSET].iter().any(|name| self.attributes.get(*name).is_some_and(varies)),
            InvalidArgument,
            "its bands differ in scale, so they must stay its dimension `band` or `channel`"
        );
        let is_list = |value: &Value| value.as_array().is_some_and(|all| all.len() > 1);
        for name in [SCALE, OFFSET] {
            self.attributes
                .get_mut(name)
                .into_iter()
                .filter(|it| is_list(it))
                .for_each(|all| *all = all[0].take());
        }
        self.attributes.retain(|name, value| {
            name != ALPHA_BAND && !(LISTS.contains(&name.as_str()) && is_list(value))
        });
        Ok(())
    }
}
