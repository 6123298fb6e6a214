//! The promises that every [`Source`] makes.

use super::race::THREADS;
use super::{items, regions};
use crate::array::{Element, Fill, Run, Runs, describe_shape};
use crate::dims::{AnySlice, Axis, Span};
use crate::error::{Error, ErrorKind};
use crate::source::{ArrayInfo, ArrayOf, Descriptor, Handle, Lazy, LazyOf, Reach, Region, Source};
use ndarray::{Array, ArrayView, Dimension, IntoDimension, Slice};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;

/// What a check found wrong, in words.
pub type Checked<T = ()> = Result<T, String>;

/// Checks that `source` keeps the promises of a [`Source`] on each of `items`.
///
/// | Clause | Promise |
/// | --- | --- |
/// | `info` | It succeeds, and says the same each time. |
/// | `full read` | It has the shape that `info` gives, and the same values each time. |
/// | `partial read` | `read_partial` writes every element of a plain or a strided buffer, with what a full read has there. It exists only if `PARTIAL_READ` says so. |
/// | `slices` | Seeded edge, empty and stepped slices of a lazy array equal those of a full read. |
/// | `refusals` | An unknown dimension, or a slice past either end, is an error. |
/// | `threads` | Reads from several threads at once, of one item and of different ones, give the same values. |
/// | `items` | No two items give the same values, as they would from a source that kept its first. |
/// | `orders` | No call gives anything else after a call for another item. |
/// | `first read` | A copy of the source that has done nothing yet gives the same, if its capability allows one. |
/// | `round trip` | Reopened as far as its capability claims, it has the same id, header and values. |
///
/// NaN counts as equal to NaN. Items are read many times, so keep them small. Give at least
/// two, with values that differ from place to place and from item to item.
///
/// ```
/// use patchframe::ndarray::Array2;
/// use patchframe::prelude::*;
/// use patchframe::source::InMemory;
/// use patchframe::testing::assert_source_contract;
///
/// let image = Array2::from_shape_fn((5, 7), |(y, x)| (10 * y + x) as u8);
/// assert_source_contract(InMemory::<u8, (Y, X)>::new().with(image), [0_u64]);
/// ```
///
/// # Panics
/// With every broken clause and, where a slice is at fault, the smallest that fails. Also if there
/// are no items.
#[track_caller]
pub fn assert_source_contract<S: Source>(source: S, items: impl IntoIterator<Item: Into<S::Item>>) {
    let name = S::NAME;
    let handle = match Handle::new(source) {
        Ok(handle) => handle,
        Err(error) => panic!("the source `{name}` breaks its contract:\n- round trip: {error}"),
    };
    let items: Vec<S::Item> = items.into_iter().map(Into::into).collect();
    assert!(!items.is_empty(), "the contract of `{name}` needs at least one item to check");
    let unused: Vec<_> = items.iter().filter_map(|_| attempt(|| handle.reopen()).ok()).collect();
    let (mut broken, mut subjects) = (Vec::new(), Vec::new());
    for item in &items {
        let outcomes = match Subject::of(&handle, item) {
            Ok(subject) => subjects.push_mut(subject).check(),
            Err(outcomes) => outcomes,
        };
        let faults = outcomes.into_iter().filter_map(|(clause, it)| Some((clause, it.err()?)));
        broken.extend(faults.map(|(clause, fault)| format!("{clause}, item {item:?}: {fault}")));
    }
    if broken.is_empty() {
        broken = items::broken_clauses(&subjects, &unused);
    }
    assert!(
        broken.is_empty(),
        "the source `{name}` breaks its contract:\n- {}",
        broken.join("\n- ")
    );
}

/// Calls the source's code, which may fail or panic.
pub fn attempt<T>(call: impl FnOnce() -> crate::Result<T>) -> Checked<T> {
    let outcome = catch_unwind(AssertUnwindSafe(call)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        format!("panicked: {}", text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("?"))
    })?;
    outcome.map_err(|error| format!("failed: {}", error.message()))
}

/// One item, and the full read that all else is compared with.
pub struct Subject<'a, S: Source> {
    pub handle: &'a Handle<S>,
    pub item: &'a S::Item,
    pub cell: LazyOf<S>,
    pub info: ArrayInfo,
    pub full: ArrayOf<S>,
}

/// Each clause, with what its check found.
type Outcomes = Vec<(&'static str, Checked)>;

impl<'a, S: Source> Subject<'a, S> {
    fn of(handle: &'a Handle<S>, item: &'a S::Item) -> Result<Self, Outcomes> {
        let cell = handle.item(item.clone());
        match (attempt(|| cell.info().cloned()), attempt(|| handle.source().read_full(item))) {
            (Ok(info), Ok(full)) if info.shape() == full.shape() => {
                Ok(Self { handle, item, cell, info, full })
            }
            (Ok(info), Ok(full)) => {
                Err(vec![("full read", same_shape(full.shape(), info.shape()))])
            }
            (info, full) => Err(vec![("info", info.map(drop)), ("full read", full.map(drop))]),
        }
    }

    fn check(&self) -> Outcomes {
        let regions = regions::samples(self.info.shape(), self.info.chunks());
        let mut outcomes = vec![
            ("full read", self.full_read().map_err(|fault| format!("a second read {fault}"))),
            ("partial read", self.partial_reads(&regions)),
            ("slices", self.slices(&regions)),
        ];
        // What fails on one thread says nothing about several.
        if outcomes.iter().all(|(_, outcome)| outcome.is_ok()) {
            outcomes.push(("threads", self.threads(&regions)));
        }
        outcomes.insert(0, ("info", self.same_info(self.handle)));
        outcomes.extend([("refusals", self.refusals()), ("round trip", self.round_trip())]);
        outcomes
    }

    pub fn same_info(&self, handle: &Handle<S>) -> Checked {
        // As text, so that a `nodata` of NaN equals itself.
        let again = attempt(|| Ok(format!("{:?}", handle.item(self.item.clone()).info()?)))?;
        let first = format!("{:?}", self.info);
        require(again == first, || format!("the header was {first}, and then {again}"))
    }

    pub fn full_read(&self) -> Checked {
        same(attempt(|| self.handle.source().read_full(self.item))?.view(), self.full.view())
    }

    fn partial_reads(&self, regions: &[Runs]) -> Checked {
        if !S::PARTIAL_READ {
            let works = regions.first().is_some_and(|whole| self.read_partial(whole, 0, 0).is_ok());
            return require(!works, || "it is never used, since `PARTIAL_READ` is false".into());
        }
        self.smallest_failure(regions, |region| self.partial_read(region), |it| self.as_asked(it))
    }

    /// The nearest region that the library might ask `read_partial` for.
    pub fn as_asked(&self, region: &[Run]) -> Runs {
        match self.info.chunks() {
            Some(chunks) => regions::chunk_at(region, self.info.shape(), chunks),
            None if S::STEPPED_READ => region.into(),
            None => region.iter().map(|run| run.bounds().into()).collect(),
        }
    }

    pub fn partial_read(&self, region: &[Run]) -> Checked {
        let expected = Region::<S::Dims>::new(region).of(self.full.view());
        for (margin, buffer) in [(0, "a plain buffer"), (1, "a strided buffer")] {
            let check = || {
                let (over_zeros, over_ones) =
                    (self.read_partial(region, 0, margin)?, self.read_partial(region, 1, margin)?);
                let blank = [element(0), element(1)];
                let mut pairs = over_zeros.indexed_iter().zip(&over_ones);
                if let Some(((at, _), _)) = pairs.find(|((_, a), b)| [**a, **b] == blank) {
                    return Err(format!(
                        "leaves element {:?} unwritten",
                        at.into_dimension().slice()
                    ));
                }
                same(over_zeros.view(), expected.view())?;
                same(over_ones.view(), expected.view())
            };
            check().map_err(|fault| format!("into {buffer}, {fault}"))?;
        }
        Ok(())
    }

    /// Reads into the middle of an array of `blank`, with `margin` elements on every side.
    fn read_partial(&self, region: &[Run], blank: u8, margin: usize) -> Checked<ArrayOf<S>> {
        let mut shape = self.full.raw_dim();
        shape.slice_mut().iter_mut().zip(region).for_each(|(len, run)| *len = run.len + 2 * margin);
        let mut around = Array::from_elem(shape, element(blank));
        around.slice_each_axis_inplace(|axis| Slice::from(margin..axis.len - margin));
        let source = self.handle.source();
        attempt(|| source.read_partial(self.item, &Region::new(region), around.view_mut()))?;
        Ok(around)
    }

    fn slices(&self, regions: &[Runs]) -> Checked {
        let shape = self.info.shape();
        same(attempt(|| self.cell.load())?.view(), self.full.view()).or_else(|fault| {
            // An item with regions gets the smaller example below.
            require(!regions.is_empty(), || fault)
        })?;
        for (axis, &len) in shape.iter().enumerate() {
            for at in [0, len] {
                let empty = regions::replaced(&regions::whole(shape), axis, (at..at).into());
                self.slice(&empty).map_err(|fault| format!("{}: {fault}", self.name(&empty)))?;
            }
        }
        self.smallest_failure(regions, |region| self.slice(region), |region| region.into())
    }

    fn slice(&self, region: &[Run]) -> Checked {
        let found = attempt(|| self.cut(&self.name(region))?.load())?;
        same(found.view(), Region::<S::Dims>::new(region).of(self.full.view()))
    }

    fn cut(&self, slice: &AnySlice) -> crate::Result<LazyOf<S>> {
        self.cell.erase().slice(slice).map(Lazy::assume)
    }

    fn name(&self, region: &[Run]) -> AnySlice {
        let span = |run: &Run| {
            let bounds = run.bounds();
            Span { step: run.step as i64, ..Span::new(bounds.start as i64, bounds.end as i64) }
        };
        let axes = self.info.dims.iter().cloned().map(Axis::samples).collect();
        AnySlice { axes, spans: region.iter().map(span).collect() }
    }

    /// Tries `check` on what `adapt` makes of each region.
    fn smallest_failure(
        &self,
        regions: &[Runs],
        check: impl Fn(&[Run]) -> Checked,
        adapt: impl Fn(&[Run]) -> Runs,
    ) -> Checked {
        let fails = |region: &[Run]| check(&adapt(region)).err();
        let failing = regions.iter().find_map(|region| Some((region.clone(), fails(region)?)));
        let Some(failing) = failing else { return Ok(()) };
        let (region, fault) = regions::shrink(failing, fails);
        Err(format!("the smallest failing slice is [{}]: {fault}", self.name(&adapt(&region))))
    }

    fn refusals(&self) -> Checked {
        let mut cases = vec![("no such dimension", 0, 1, ErrorKind::SchemaMismatch)];
        for (dim, &len) in self.info.dims().zip(self.info.shape()) {
            let outside = [(-1, 0), (0, len as i64 + 1)];
            cases.extend(outside.map(|(start, stop)| (dim, start, stop, ErrorKind::OutOfBounds)));
        }
        cases.into_iter().try_for_each(|(dim, start, stop, kind)| {
            let refusal = attempt(|| {
                let cell = self.cut(&AnySlice::new().samples(dim, Some(start), Some(stop))?)?;
                Ok(cell.load().err().map(|error| error.kind()))
            })?;
            require(refusal == Some(kind), || format!("{dim}={start}..{stop} was not refused"))
        })
    }

    /// The source's own methods are called too, since the cache may hide them from a cell.
    fn threads(&self, regions: &[Runs]) -> Checked {
        let start = Barrier::new(THREADS);
        let work = |thread: usize| {
            start.wait();
            regions.iter().skip(thread).step_by(THREADS).try_for_each(|region| {
                self.slice(region)?;
                if S::PARTIAL_READ {
                    self.partial_read(&self.as_asked(region))
                } else {
                    self.full_read()
                }
            })?;
            self.full_read()
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..THREADS).map(|at| scope.spawn(move || work(at))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("panics are caught"))
        })
    }

    fn round_trip(&self) -> Checked {
        let descriptor = self.handle.descriptor();
        let reopened = attempt(|| match descriptor.reach() {
            Reach::Runtime => Ok(None),
            Reach::Reopenable => self.handle.reopen().map(Some),
            Reach::Portable => {
                let saved = serde_json::to_string(descriptor).map_err(Error::other)?;
                let loaded: Descriptor = serde_json::from_str(&saved).map_err(Error::other)?;
                Handle::new(loaded.reopen::<S>()?).map(Some)
            }
        })?;
        let Some(reopened) = reopened else { return Ok(()) };
        let (before, after) = (descriptor, reopened.descriptor());
        require(before == after, || format!("the source was {before:?}, and then {after:?}"))?;
        self.same_info(&reopened)?;
        let full = attempt(|| reopened.source().read_full(self.item));
        full.and_then(|full| same(full.view(), self.full.view()))
            .map_err(|fault| format!("the reopened source {fault}"))
    }
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(fault()) }
}

fn element<T: Element>(zero_or_one: u8) -> T {
    let mut element = [T::default()];
    let written = T::write_bytes(&mut element, &mut |bytes| {
        bytes.copy_from_slice(&Fill::from(zero_or_one).encode(T::DTYPE)?);
        Ok(())
    });
    written.expect("every type holds 0 and 1");
    element[0]
}

fn same_shape(found: &[usize], expected: &[usize]) -> Checked {
    require(found == expected, || {
        format!("has the shape {}, not {}", describe_shape(found), describe_shape(expected))
    })
}

pub fn same<T: Element, D: Dimension>(
    found: ArrayView<T, D>,
    expected: ArrayView<T, D>,
) -> Checked {
    same_shape(found.shape(), expected.shape())?;
    let is_nan = |value: &T| !value.eq(value);
    let mut pairs = found.indexed_iter().zip(expected);
    match pairs.find(|((_, a), b)| a != b && !(is_nan(a) && is_nan(b))) {
        None => Ok(()),
        Some(((at, a), b)) => {
            Err(format!("gives {a:?} at {:?}, not {b:?}", at.into_dimension().slice()))
        }
    }
}
