//! What the files of one scan have in common.

use super::rates;
use crate::array::{DType, Shape, describe_shape};
use crate::dims::calendar::Calendar;
use crate::dims::{Scale, Unit};
use crate::error::{Result, bail, ensure};
use crate::source::dates::{Dates, Dating};
use crate::source::{ArrayInfo, Descriptor};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A file's source and header, less its length and its start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kind {
    pub source: Descriptor,
    pub dims: Vec<String>,
    pub named: bool,
    pub dtype: DType,
    /// Zero along `along`.
    shape: Vec<usize>,
    /// The dimension that the files were joined along.
    pub along: Option<usize>,
    /// The origin of the clock is zero.
    pub scales: Vec<(usize, Scale)>,
    /// The unit along `along` that a file's start is given in.
    pub clock: Option<Unit>,
    /// False if the files were put end to end, whatever their starts.
    pub timed: bool,
    /// How the times along `along` are spaced, if no file has a rate there. A file's start is then
    /// its first date.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dating: Option<Dating>,
    channels: Option<Value>,
}

impl Kind {
    /// The kind of the file that `info` describes, and its start.
    pub fn of(source: &Descriptor, info: &ArrayInfo, along: Option<usize>) -> (Self, i64) {
        let (mut scales, mut shape) = (info.scales.clone(), info.shape.to_vec());
        let clocks = scales.iter_mut().filter(|(dim, _)| Some(*dim) == along);
        let clock =
            clocks.map(|(_, scale)| scale).min_by_key(|it| Calendar::of(&it.unit).is_none());
        let (clock, start) =
            clock.map(|scale| (scale.unit.clone(), std::mem::take(&mut scale.origin))).unzip();
        along.into_iter().for_each(|along| shape[along] = 0);
        let (dating, start) = match along.and_then(|along| info.dates_along(along)) {
            Some(Dates::Read { dating, first, .. }) => (Some(*dating), Some(*first)),
            _ => (None, start),
        };
        let kind = Self {
            source: source.clone(),
            dims: info.dims().map(str::to_owned).collect(),
            named: info.named,
            dtype: info.dtype,
            shape,
            along,
            scales,
            timed: dating.is_some() || clock.as_ref().and_then(Calendar::of).is_some(),
            dating,
            clock,
            channels: info.attributes.get("channels").cloned(),
        };
        (kind, start.unwrap_or(0))
    }

    /// Whether a saved kind is one that [`of`](Self::of) could have made.
    pub fn is_sound(&self) -> bool {
        let mut dims = self.scales.iter().map(|(dim, _)| *dim).chain(self.along);
        self.dims.len() == self.shape.len() && dims.all(|dim| dim < self.shape.len())
    }

    /// The shape of a file that is `len` long.
    pub fn shape(&self, len: usize) -> Shape {
        let of = |(dim, &size)| if Some(dim) == self.along { len } else { size };
        self.shape.iter().enumerate().map(of).collect()
    }

    pub fn scale(&self, dim: usize, unit: &Unit) -> Option<&Scale> {
        let found = self.scales.iter().find(|(at, scale)| *at == dim && scale.unit == *unit);
        found.map(|(_, scale)| scale)
    }

    /// The scale of `dim` in a file that starts at `start`, if it tells where the file lies.
    pub fn placed_scale(&self, dim: usize, unit: &Unit, start: i64) -> Option<Scale> {
        let scale = self.scale(dim, unit)?.clone();
        match Some(dim) == self.along {
            true if self.timed && self.clock.as_ref() == Some(unit) => {
                Some(Scale { origin: start, ..scale })
            }
            true => None,
            false => Some(scale),
        }
    }

    /// Refuses a file of `len` that contradicts this kind, which `owner` has.
    pub fn check(&self, found: &Self, len: usize, owner: &str) -> Result {
        let (has, due) = (found.dtype, self.dtype);
        ensure!(has == due, SchemaMismatch, "it holds {has}, but {owner} holds {due}");
        ensure!(
            self.dims == found.dims || !(self.named && found.named),
            SchemaMismatch,
            "it has the dimensions ({}), but {owner} has ({})",
            found.dims.join(", "),
            self.dims.join(", ")
        );
        ensure!(
            self.shape == found.shape && self.along == found.along,
            Shape,
            "it is {}, but must be {} to match {owner}",
            describe_shape(&found.shape(len)),
            describe_shape(&self.shape(len))
        );
        for (dim, due) in &self.scales {
            let (name, unit) = (&self.dims[*dim], &due.unit);
            let Some(has) = found.scale(*dim, unit) else { continue };
            ensure!(
                rates::agree(has, due, found.shape(len)[*dim]),
                Shape,
                "its rate along `{name}` is {}, but that of {owner} is {}",
                has.rate,
                due.rate
            );
            ensure!(
                has.origin == due.origin || Some(*dim) == self.along,
                Shape,
                "its `{name}` begins at {}, but that of {owner} at {}",
                unit.describe(has.origin),
                unit.describe(due.origin)
            );
        }
        if let (Some(has), Some(due)) = (&found.channels, &self.channels) {
            ensure!(has == due, Shape, "it has the channels {has}, but {owner} has {due}");
        }
        Ok(())
    }

    /// Also refuses a file that has a rate or a start where this kind has none, or the reverse.
    pub fn check_alike(&self, found: &Self, len: usize, owner: &str) -> Result {
        self.check(found, len, owner)?;
        for (with, without, haves) in [(self, found, ["no", "one"]), (found, self, ["a", "none"])] {
            let lacked =
                with.scales.iter().find(|(dim, it)| without.scale(*dim, &it.unit).is_none());
            if let Some((dim, scale)) = lacked {
                let what = match Calendar::of(&scale.unit) {
                    Some(Calendar::Utc) => "start time".to_owned(),
                    Some(_) => format!("clock in `{}`", scale.unit.name),
                    None => "rate".to_owned(),
                };
                let ([it, other], dim) = (haves, &with.dims[*dim]);
                bail!(Shape, "it has {it} {what} along `{dim}`, but {owner} has {other}");
            }
        }
        let describe = |kind: &Self| match kind.dating {
            None => "no dates".to_owned(),
            Some(Dating { calendar, spacing }) => {
                format!("{spacing} in `{}`", calendar.unit().name)
            }
        };
        let is_alike = self.dating == found.dating;
        ensure!(is_alike, Shape, "it has {}, but {owner} has {}", describe(found), describe(self));
        Ok(())
    }
}
