//! Files whose clocks state rates that differ in the seventh digit, as measured ones do.

use super::kind::Kind;
use super::record::{Record, describe};
use crate::dims::{Rate, Scale, Unit};
use crate::error::{Result, error};
use crate::source::ItemKey;
use foldhash::HashMap;
use std::cmp::Reverse;

/// The most by which two statements of one rate differ, as a share of it.
const WAVER: f64 = 1e-5;

/// By how many steps `len` samples at the `stated` rate end later than at the `usual` one.
fn drift(stated: Rate, usual: Rate, len: usize) -> f64 {
    (usual.to_f64() / stated.to_f64() - 1.0) * len as f64
}

/// Whether `len` samples on the scale `stated` may be read as on the `usual` one.
pub fn agree(stated: &Scale, usual: &Scale, len: usize) -> bool {
    let drift = |len| drift(stated.rate, usual.rate, len).abs();
    stated.rate == usual.rate || (is_time(stated) && drift(1) < WAVER && drift(len) < 0.5)
}

fn is_time(scale: &Scale) -> bool {
    scale.unit == Unit::SECONDS || scale.unit == Unit::UTC
}

/// The scales of time along which files of this kind are joined.
fn clocks(kind: &mut Kind) -> impl Iterator<Item = &mut Scale> {
    let along = kind.along;
    let scales = kind.scales.iter_mut().filter(move |it| Some(it.0) == along && is_time(&it.1));
    scales.map(|(_, scale)| scale)
}

/// What the files of one scan state.
#[derive(Default)]
pub struct Rates {
    /// The first file's.
    first: Option<Rate>,
    /// Whether that is an archive's, which more files do not change.
    is_settled: bool,
    others: HashMap<ItemKey, Rate>,
    usual: Option<Rate>,
}

impl Rates {
    pub fn of_archive(kind: &Kind) -> Self {
        let first = clocks(&mut kind.clone()).next().map(|clock| clock.rate);
        Self { first, is_settled: true, ..Self::default() }
    }

    /// Notes the rate of a file and, if it is nearly the first file's, gives that to its kind.
    pub fn add(&mut self, key: &ItemKey, kind: &mut Kind) {
        for clock in clocks(kind) {
            let first = *self.first.get_or_insert(clock.rate);
            if clock.rate != first && drift(clock.rate, first, 1).abs() < WAVER {
                self.others.insert(key.clone(), std::mem::replace(&mut clock.rate, first));
            }
        }
    }

    fn stated(&self, record: &Record) -> Option<Rate> {
        self.others.get(&record.key).copied().or(self.first)
    }

    /// Gives every kind the rate that most samples have or, of several, the simplest.
    pub fn give_commonest(&mut self, records: &[Record], kinds: &mut [Kind]) {
        if self.others.is_empty() {
            return;
        }
        let mut samples = HashMap::<Rate, usize>::default();
        for record in records {
            if let Some(rate) = self.stated(record) {
                let count = samples.entry(rate).or_default();
                *count = count.saturating_add(record.len);
            }
        }
        let rank =
            |(rate, count): &(Rate, usize)| (*count, Reverse((rate.units(), rate.samples())));
        let commonest = samples.into_iter().max_by_key(rank).map(|(rate, _)| rate);
        self.usual = if self.is_settled { self.first } else { commonest };
        for clock in kinds.iter_mut().flat_map(clocks) {
            clock.rate = self.usual.unwrap_or(clock.rate);
        }
    }

    /// By how many steps a file ends later than the settled rate has it.
    pub fn drift(&self, record: &Record) -> f64 {
        let rates = self.usual.and_then(|usual| Some((self.stated(record)?, usual)));
        rates.map_or(0.0, |(stated, usual)| drift(stated, usual, record.len))
    }

    /// Refuses a file that the settled rate puts half a step out. Drift adds up unless each is `timed`.
    pub fn check(&self, records: &[Record], timed: bool) -> Result {
        let Some(usual) = self.usual else { return Ok(()) };
        let mut out = 0.0;
        for record in records {
            out = self.drift(record) + if timed { 0.0 } else { out };
            let stated = self.stated(record).unwrap_or(usual);
            if out.abs() >= 0.5 || drift(stated, usual, 1).abs() >= WAVER {
                let (stated, usual, out) = (stated.to_f64(), usual.to_f64(), out.abs());
                let error = error!(
                    Shape,
                    "its rate is {stated} Hz, and at the other files' {usual} Hz it would end {out:.2} samples out"
                );
                return Err(error.in_file(describe(&record.key)));
            }
        }
        Ok(())
    }
}
