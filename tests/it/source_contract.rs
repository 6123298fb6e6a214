//! The source contract, proved on sources that are each wrong in one way.

use patchframe::ndarray::{Array2, ArrayView2, array, s};
use patchframe::prelude::*;
use patchframe::source::{Buffer, InMemory, ItemInfo, Portable, Region};
use patchframe::testing::assert_source_contract;
use serde::{Deserialize, Serialize};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Flaw {
    None,
    WrongShape,
    DriftingInfo,
    DriftingValues,
    IgnoresStart,
    IgnoresStep,
    SkipsZeros,
    NeedsContiguousBuffer,
    WrongInLastChunk,
    SharedCursor,
    LosesOption,
    FailsToOpen,
}

/// A grid of 12 by 9 that holds a zero and a NaN.
#[derive(Serialize, Deserialize)]
struct Grid<const PARTIAL: bool = true> {
    flaw: Flaw,
    #[serde(skip)]
    offset: f32,
    #[serde(skip)]
    counter: AtomicUsize,
}

impl<const PARTIAL: bool> Grid<PARTIAL> {
    fn new(flaw: Flaw) -> Self {
        Self { flaw, offset: f32::from(flaw == Flaw::LosesOption), counter: AtomicUsize::new(0) }
    }

    fn values(&self) -> Array2<f32> {
        let mut values = Array2::from_shape_fn((12, 9), |(y, x)| (9 * y + x) as f32 - 40.0);
        values[[1, 1]] = f32::NAN;
        values + self.offset
    }

    /// How often this was called before, if the source has `flaw`.
    fn drift(&self, flaw: Flaw) -> usize {
        if self.flaw == flaw { self.counter.fetch_add(1, SeqCst) } else { 0 }
    }
}

impl<const PARTIAL: bool> Source for Grid<PARTIAL> {
    const NAME: &str = "test.grid";
    const PARTIAL_READ: bool = PARTIAL;
    const STEPPED_READ: bool = true;
    type Capability = Portable;
    type Item = i32;
    type Element = f32;
    type Dims = (Y, X);

    fn info(&self, _: &i32) -> Result<ItemInfo<(Y, X)>> {
        let info = ItemInfo::new([12, if self.flaw == Flaw::WrongShape { 8 } else { 9 }]);
        match self.flaw {
            Flaw::FailsToOpen => Err(patchframe::Error::other("no header")),
            Flaw::WrongInLastChunk => Ok(info.chunks([5, 9])),
            _ => Ok(info.nodata(f64::NAN).attribute("serial", self.drift(Flaw::DriftingInfo))),
        }
    }

    fn read_full(&self, _: &i32) -> Result<Array2<f32>> {
        Ok(self.values() + self.drift(Flaw::DriftingValues) as f32)
    }

    fn read_partial(&self, _: &i32, at: &Region<(Y, X)>, mut out: Buffer<Self>) -> Result {
        let (values, (rows, columns)) = (self.values(), out.dim());
        let (mut top, left) = (at.range(Y).start, at.range(X).start);
        let mut step = at.step(X);
        match self.flaw {
            Flaw::IgnoresStart => top = 0,
            Flaw::IgnoresStep => step = 1,
            Flaw::WrongInLastChunk => top = top.min(9),
            Flaw::NeedsContiguousBuffer => assert!(out.is_standard_layout(), "not contiguous"),
            Flaw::SharedCursor => {
                self.counter.store(top, SeqCst);
                std::thread::sleep(std::time::Duration::from_micros(500));
                top = self.counter.load(SeqCst);
            }
            _ => {}
        }
        let onward: ArrayView2<_> = values.slice(s![top..;at.step(Y), left..;step]);
        out.zip_mut_with(&onward.slice(s![..rows, ..columns]), |out, &value| {
            if value != 0.0 || self.flaw != Flaw::SkipsZeros {
                *out = value;
            }
        });
        Ok(())
    }
}

/// Checks that exactly these clauses are reported, and that the report says `detail`.
#[track_caller]
fn assert_breaks<const PARTIAL: bool>(flaw: Flaw, clauses: &[&str], detail: &str) {
    let check = || assert_source_contract(Grid::<PARTIAL>::new(flaw), [0]);
    let report = *std::panic::catch_unwind(check).unwrap_err().downcast::<String>().unwrap();
    let found = report.lines().filter_map(|line| Some(line.strip_prefix("- ")?.split_once(',')?.0));
    assert_eq!(found.collect::<Vec<_>>(), clauses, "{report}");
    assert!(report.contains(detail), "{report}");
}

#[test]
fn sound_sources_pass() -> Result {
    assert_source_contract(Grid::<true>::new(Flaw::None), [0]);
    let flags = InMemory::<bool, (Y, X)>::new().with(array![[true, false, true], [false; 3]]);
    assert_source_contract(flags.with(Array2::default((0, 3))), [0_u64, 1]);
    let chunked = ItemInfo::<(Y, X)>::new([12, 9]).chunks([5, 4]);
    let values = Grid::<true>::new(Flaw::None).values();
    assert_source_contract(InMemory::new().with_info(values, chunked)?, [0_u64]);
    Ok(())
}

#[test]
fn a_wrong_header_is_caught() {
    assert_breaks::<true>(Flaw::WrongShape, &["full read"], "has the shape 12×9, not 12×8");
    assert_breaks::<true>(Flaw::FailsToOpen, &["info"], "no header");
    assert_breaks::<true>(Flaw::DriftingInfo, &["info"], "and then");
}

#[test]
fn values_that_change_are_caught() {
    assert_breaks::<true>(Flaw::DriftingValues, &["full read"], "gives -39.0 at [0, 0], not -40.0");
}

#[test]
fn a_wrong_partial_read_is_reported_with_its_smallest_slice() {
    let both = ["partial read", "slices"];
    assert_breaks::<true>(Flaw::IgnoresStart, &both, "[y=1..2, x=0..1]");
    assert_breaks::<true>(Flaw::IgnoresStep, &both, "[y=0..1, x=0..3 step 2]");
    assert_breaks::<true>(Flaw::WrongInLastChunk, &both, "[y=10..11, x=0..1]");
}

#[test]
fn an_unwritten_element_is_caught_even_where_it_should_be_zero() {
    let detail = "[y=4..5, x=4..5]: into a plain buffer, leaves element [0, 0] unwritten";
    assert_breaks::<true>(Flaw::SkipsZeros, &["partial read"], detail);
}

#[test]
fn a_panic_on_a_strided_buffer_is_caught() {
    let detail = "[y=0..2, x=0..1]: into a strided buffer, panicked: not contiguous";
    assert_breaks::<true>(Flaw::NeedsContiguousBuffer, &["partial read"], detail);
}

#[test]
fn an_undeclared_partial_read_is_caught() {
    assert_breaks::<false>(Flaw::None, &["partial read"], "`PARTIAL_READ` is false");
}

#[test]
fn a_cursor_shared_between_threads_is_caught() {
    assert_breaks::<true>(Flaw::SharedCursor, &["threads"], "item 0");
}

#[test]
fn an_option_that_is_not_saved_is_caught() {
    assert_breaks::<true>(Flaw::LosesOption, &["round trip"], "the reopened source gives -40.0");
}

#[test]
#[should_panic = "at least one item"]
fn no_items_prove_nothing() {
    assert_source_contract(Grid::<true>::new(Flaw::None), [0; 0]);
}

/// What a source of several items can wrongly keep from one call to the next.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Keeps {
    Nothing,
    FirstItem,
    CurrentFile,
    FileThatInfoOpened,
    FirstHeader,
    LastRegion,
    BufferOfALongerItem,
    NothingUntilInfo,
}

/// The item `n` counts from `100 * n`.
#[derive(Serialize, Deserialize)]
struct Files {
    keeps: Keeps,
    #[serde(skip)]
    state: std::sync::Mutex<(Option<u32>, Option<Array2<u32>>)>,
}

impl Files {
    fn values(&self, item: u32) -> Array2<u32> {
        let columns = if self.keeps == Keeps::BufferOfALongerItem { 2 + item as usize } else { 3 };
        Array2::from_shape_fn((2, columns), |(y, x)| 100 * item + (10 * y + x) as u32)
    }

    /// The item that a read of `item` goes to.
    fn open(&self, item: u32) -> Result<u32> {
        let state = || self.state.lock().unwrap();
        Ok(match self.keeps {
            Keeps::FirstItem => *state().0.get_or_insert(item),
            Keeps::FileThatInfoOpened => state().0.unwrap_or(item),
            Keeps::NothingUntilInfo if state().0.is_none() => {
                return Err(patchframe::Error::other("not open"));
            }
            Keeps::CurrentFile => {
                state().0 = Some(item);
                std::thread::yield_now();
                state().0.unwrap()
            }
            Keeps::BufferOfALongerItem => {
                let longest = &mut state().0;
                *longest.insert(longest.unwrap_or(0).max(item))
            }
            _ => item,
        })
    }
}

impl Source for Files {
    const NAME: &str = "test.files";
    const PARTIAL_READ: bool = true;
    type Capability = Portable;
    type Item = u32;
    type Element = u32;
    type Dims = (Y, X);

    fn info(&self, &item: &u32) -> Result<ItemInfo<(Y, X)>> {
        let known = &mut self.state.lock().unwrap().0;
        let owner = match self.keeps {
            Keeps::FirstHeader => *known.get_or_insert(item),
            Keeps::FileThatInfoOpened | Keeps::NothingUntilInfo => *known.insert(item),
            _ => item,
        };
        Ok(ItemInfo::new(self.values(item).dim()).attribute("owner", owner))
    }

    fn read_full(&self, &item: &u32) -> Result<Array2<u32>> {
        Ok(self.values(self.open(item)?))
    }

    fn read_partial(&self, item: &u32, at: &Region<(Y, X)>, mut out: Buffer<Self>) -> Result {
        let mut part = at.of(self.read_full(item)?.view()).to_owned();
        if self.keeps == Keeps::LastRegion {
            let last = &mut self.state.lock().unwrap().1;
            let place = |part: &Array2<u32>| (part.dim(), part[[0, 0]] % 100);
            part = last.take().filter(|last| place(last) == place(&part)).unwrap_or(part);
            *last = Some(part.clone());
        }
        out.assign(&part);
        Ok(())
    }
}

#[test]
fn what_one_item_leaves_behind_for_another_is_caught() {
    let check =
        |keeps| assert_source_contract(Files { keeps, state: Default::default() }, [0_u32, 1, 2]);
    check(Keeps::Nothing);
    for (keeps, clause) in [
        (Keeps::FirstItem, "round trip"),
        (Keeps::CurrentFile, "threads"),
        (Keeps::FileThatInfoOpened, "orders"),
        (Keeps::FirstHeader, "round trip"),
        // Which clause finds this depends on what the threads read last.
        (Keeps::LastRegion, ""),
        (Keeps::BufferOfALongerItem, "orders"),
        (Keeps::NothingUntilInfo, "first read"),
    ] {
        let report = *std::panic::catch_unwind(|| check(keeps))
            .expect_err(clause)
            .downcast::<String>()
            .unwrap();
        assert!(report.contains(&format!("\n- {clause}")), "{clause}: {report}");
    }
}

#[test]
#[should_panic = "- items, item 1: it has the values of item 0"]
fn a_source_that_cannot_be_reopened_and_keeps_its_first_item_is_caught() {
    struct First(std::sync::OnceLock<u32>);
    impl Source for First {
        const NAME: &str = "test.first";
        type Capability = patchframe::source::Runtime;
        type Item = u32;
        type Element = u32;
        type Dims = X;

        fn info(&self, _: &u32) -> Result<ItemInfo<X>> {
            Ok(ItemInfo::new(2))
        }

        fn read_full(&self, &item: &u32) -> Result<patchframe::ndarray::Array1<u32>> {
            Ok(array![*self.0.get_or_init(|| item), 7])
        }
    }
    assert_source_contract(First(Default::default()), [0_u32, 1]);
}
