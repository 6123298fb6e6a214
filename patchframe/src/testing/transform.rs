//! The promises that every [`Transform`](crate::Transform) makes.

use super::race::{THREADS, race};
use super::regions;
use crate::array::{AnyArray, DType, Run, Runs, Shape, Target, Working};
use crate::dataset::Dataset;
use crate::deferred::Registry;
use crate::error::{Error, Result};
use crate::schema::Erased;
use crate::source::derived::{AnyStep, Derived};
use crate::source::{
    AnyLazy, ArrayInfo, ChunkUse, Descriptor, Item, ItemKey, Mask, Opener, Reach, ReadContext,
    Reader,
};
use crate::transform::LazyArray;
use parking_lot::Mutex;
use patchframe_derive::Schema;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// Parts may differ from the whole by this share of its largest value.
const ROUNDING: f64 = 1e-5;

/// Checks that the last step of `result` keeps the promises of a [`Transform`](crate::Transform).
///
/// | Clause | Promise |
/// | --- | --- |
/// | `info` | It succeeds, has the declared type, and says the same each time. |
/// | `whole` | `run` writes every element, with the same values each time. |
/// | `parts` | Seeded edge and stepped parts have the values and the validity of the whole there. So the step needs no more than it says, since it is given no more. |
/// | `foresight` | A read touches only what the loader was told that it would. |
/// | `batches` | It gives the same values as an erased, optional field of a loader with several workers. |
/// | `other arrays` | It keeps nothing of one array for the next. A `Portable` step is compared with a new copy. |
/// | `threads` | Parts of different arrays, made on several threads at once, have the same values. |
/// | `round trip` | A `Portable` step is made again from `registry`, and gives the same values. |
///
/// The array is read many times, so keep it small, and give it values that differ from place to
/// place.
///
/// ```
/// use patchframe::Registry;
/// use patchframe::ndarray::Array2;
/// use patchframe::prelude::*;
/// use patchframe::testing::assert_transform_contract;
///
/// let image = Lazy::<u8, (Y, X)>::from_array(Array2::from_shape_fn((5, 7), |(y, x)| (10 * y + x) as u8));
/// assert_transform_contract(&image.flip(X)?, &Registry::new());
/// # Ok::<(), patchframe::Error>(())
/// ```
///
/// # Panics
/// With every broken clause and, where a part is at fault, the smallest that fails. Also if no step
/// has made `result`.
#[track_caller]
pub fn assert_transform_contract(result: &impl LazyArray, registry: &Registry) {
    let cell = result.cell();
    let Some(derived) = cell.item.derived() else { panic!("{cell:?} is not the result of a step") };
    let mut report = String::new();
    let mut check = |clause: &str, check: &dyn Fn() -> Result| {
        let outcome = catch_unwind(AssertUnwindSafe(check))
            .unwrap_or_else(|_| Err(Error::other("it panics")));
        outcome.map_err(|fault| report += &format!("\n- {clause}: {fault}")).is_ok()
    };
    let step = Checked(derived);
    if check("info", &|| step.info()) && check("whole", &|| step.whole()) {
        // These compare parts too, so they would only repeat a fault of those.
        if check("parts", &|| step.parts())
            && check("other arrays", &|| step.other_arrays(registry))
        {
            check("threads", &|| step.threads());
        }
        check("foresight", &|| step.foresight());
        check("batches", &|| step.batches());
        check("round trip", &|| step.round_trip(registry));
    }
    assert!(report.is_empty(), "the step `{}` breaks its contract:{report}", derived.step.label());
}

struct Checked<'a>(&'a Derived);

/// Values, and one byte for the validity of each.
struct Read(AnyArray, AnyArray);

fn require(holds: bool, fault: impl FnOnce() -> String) -> Result {
    if holds { Ok(()) } else { Err(Error::other(fault())) }
}

/// Into memory that holds `byte` throughout.
fn read(item: &Item, region: &[Run], byte: u8) -> Result<Read> {
    let shape: Shape = region.iter().map(|run| run.len).collect();
    let (mut values, mut valid) =
        (AnyArray::zeros(&shape, item.info()?.dtype)?, AnyArray::zeros(&shape, DType::Bool)?);
    values.bytes_mut().fill(byte);
    valid.bytes_mut().fill(1);
    let context = ReadContext { gap_fill: Some(&0.into()), ..ReadContext::default() };
    if !shape.contains(&0)
        && let Some(mask) = item.read_masked(region, &mut values.target(), &context)?
    {
        valid.bytes_mut().copy_from_slice(mask.bytes());
    }
    Ok(Read(values, valid))
}

/// Each real number in it, or each part of a complex one.
fn numbers(array: &AnyArray) -> Vec<f64> {
    let dtype = match array.dtype() {
        DType::C64 => DType::F32,
        DType::C128 => DType::F64,
        real => real,
    };
    let mut numbers = vec![0.0; array.bytes().len() / dtype.size()];
    f64::load(dtype, array.bytes(), &mut numbers);
    numbers
}

impl Read {
    fn part(&self, region: &[Run]) -> Result<Self> {
        let part = |array: &AnyArray| {
            let mut part = AnyArray::zeros(
                &region.iter().map(|run| run.len).collect::<Shape>(),
                array.dtype(),
            )?;
            part.target().copy_from(&array.strided().select(region));
            Ok::<_, Error>(part)
        };
        Ok(Self(part(&self.0)?, part(&self.1)?))
    }

    fn tolerance(&self) -> f64 {
        let largest = numbers(&self.0)
            .into_iter()
            .filter(|it| it.is_finite())
            .fold(0.0, |most, it| it.abs().max(most));
        if self.0.dtype().is_exact() { 0.0 } else { largest * ROUNDING }
    }

    fn equals(&self, due: &Self, tolerance: f64) -> Result {
        let (found, wanted) = (numbers(&self.0), numbers(&due.0));
        let differs = |&at: &usize| {
            !(found[at] == wanted[at]
                || (found[at] - wanted[at]).abs() <= tolerance
                || (found[at].is_nan() && wanted[at].is_nan()))
        };
        require(self.0.shape() == due.0.shape(), || {
            format!("it gives {:?} in place of {:?}", self.0, due.0)
        })?;
        if let Some(at) = (0..found.len()).find(differs) {
            return Err(Error::other(format!(
                "element {at} is {} in place of {}",
                found[at], wanted[at]
            )));
        }
        require(self.1.bytes() == due.1.bytes(), || "other elements are valid".into())
    }
}

impl Checked<'_> {
    /// With nothing cached or kept from another read.
    fn fresh(&self, step: &AnyStep) -> Result<Item> {
        Derived::item(step.clone(), self.0.inputs.clone(), self.0.shared_cuts.clone())
    }

    fn all(&self, step: &AnyStep, byte: u8) -> Result<Read> {
        let item = self.fresh(step)?;
        read(&item, &regions::whole(item.info()?.shape()), byte)
    }

    fn info(&self) -> Result {
        let [first, second] =
            [(); 2].map(|()| Ok::<_, Error>(format!("{:?}", self.fresh(&self.0.step)?.info()?)));
        require(first? == second?, || "it differs from one time to the next".into())
    }

    fn whole(&self) -> Result {
        let [first, second] = [0, 1].map(|byte| self.all(&self.0.step, byte));
        let same = second?.equals(&first?, 0.0);
        same.map_err(|fault| fault.about("an element is not written, or differs between reads"))
    }

    fn parts(&self) -> Result {
        let whole = self.all(&self.0.step, 0)?;
        let fails = |region: &[Run]| {
            let check = || {
                read(&self.fresh(&self.0.step)?, region, 1)?
                    .equals(&whole.part(region)?, whole.tolerance())
            };
            catch_unwind(AssertUnwindSafe(check))
                .unwrap_or_else(|_| Err(Error::other("it panics")))
                .err()
        };
        let failing = regions::samples(whole.0.shape(), None)
            .into_iter()
            .find_map(|it| fails(&it).map(|why| (it, why)));
        failing.map_or(Ok(()), |failing| {
            let (region, fault) = regions::shrink(failing, fails);
            let runs: Vec<_> =
                region.iter().map(|run| format!("{:?} step {}", run.bounds(), run.step)).collect();
            Err(fault.about(format_args!("the part [{}]", runs.join(", "))))
        })
    }

    fn foresight(&self) -> Result {
        let log = Arc::<Mutex<Log>>::default();
        let watch = |input: &AnyLazy| {
            let watched = Arc::new(Watched {
                item: input.item.clone(),
                info: input.info()?.clone(),
                log: Arc::clone(&log),
            });
            let item = if input.item.is_constant() {
                input.item.clone()
            } else {
                Item::new(Arc::new(watched), input.item.key().clone())
            };
            Ok(AnyLazy { item, ..input.clone() })
        };
        let inputs = self.0.inputs.iter().map(watch).collect::<Result<_>>()?;
        let item = Derived::item(self.0.step.clone(), inputs, self.0.shared_cuts.clone())?;
        // What the step works out once for the whole array is done by this read.
        let all = read(&item, &regions::whole(item.info()?.shape()), 0)?;
        for region in regions::samples(all.0.shape(), None) {
            *log.lock() = Log::default();
            item.chunks(&region, &mut drop)?;
            read(&item, &region, 0)?;
            let log = log.lock();
            require(log.read.iter().all(|part| log.foreseen.contains(part)), || {
                "it reads its whole input again for each part; do that in `once`".into()
            })?;
        }
        Ok(())
    }

    fn batches(&self) -> Result {
        #[derive(Schema)]
        struct Row {
            array: Option<AnyLazy>,
        }
        let whole = self.all(&self.0.step, 0)?;
        let cell = AnyLazy::whole(self.fresh(&self.0.step)?).fill(0);
        let rows = Dataset::from_rows(
            [true, false, true, true].map(|has| Row { array: has.then(|| cell.clone()) }),
        )?;
        let erased: Dataset<Erased> = rows.erase()?;
        for batch in erased.batches(1, |c| c.col::<Option<AnyLazy>>("array")).workers(3).epoch(0) {
            for array in batch?.into_iter().flatten() {
                Read(array, whole.1.clone()).equals(&whole, whole.tolerance())?;
            }
        }
        Ok(())
    }

    /// A new copy of the step, if it is portable.
    fn remade(&self, registry: &Registry) -> Result<Option<AnyStep>> {
        let descriptor = self.0.step.descriptor();
        if descriptor.reach() != Reach::Portable {
            return Ok(None);
        }
        let text = serde_json::to_string(descriptor).map_err(Error::other)?;
        registry.step(&serde_json::from_str(&text).map_err(Error::other)?).map(Some)
    }

    fn round_trip(&self, registry: &Registry) -> Result {
        let Some(remade) = self.remade(registry)? else { return Ok(()) };
        self.all(&remade, 0)?.equals(&self.all(&self.0.step, 0)?, 0.0)
    }

    /// `step` on inputs of the same headers, with the first half of each one's elements spread over it.
    fn on_others(&self, step: &AnyStep) -> Result<Item> {
        let other = |input: &AnyLazy| {
            if input.item.is_constant() {
                return Ok(input.clone());
            }
            let info = ArrayInfo { chunks: None, ..input.info()?.clone() };
            let (Read(mut values, _), size) =
                (read(&input.item, &regions::whole(info.shape()), 0)?, info.dtype.size());
            let bytes = values.bytes_mut();
            for at in (0..bytes.len() / size).rev() {
                bytes.copy_within(at / 2 * size..(at / 2 + 1) * size, at * size);
            }
            Ok(AnyLazy { item: AnyLazy::in_memory(values, info).item, ..input.clone() })
        };
        let inputs = self.0.inputs.iter().map(other).collect::<Result<_>>()?;
        Derived::item(step.clone(), inputs, self.0.shared_cuts.clone())
    }

    fn all_of_others(&self, step: &AnyStep) -> Result<Read> {
        let item = self.on_others(step)?;
        read(&item, &regions::whole(item.info()?.shape()), 0)
    }

    fn other_arrays(&self, registry: &Registry) -> Result {
        let before = self.all(&self.0.step, 0)?;
        // The step may have good reason to refuse those values.
        let Ok(other) = self.all_of_others(&self.0.step) else { return Ok(()) };
        let after = self.all(&self.0.step, 0)?.equals(&before, 0.0);
        after.map_err(|fault| fault.about("after another array"))?;
        let again = self.all_of_others(&self.0.step)?.equals(&other, 0.0);
        again.map_err(|fault| fault.about("on another array, the second time"))?;
        // A copy that cannot be made, or that differs even here, is a fault of the round trip.
        let is_true =
            |copy: &AnyStep| self.all(copy, 0).and_then(|it| it.equals(&before, 0.0)).is_ok();
        match [(); 2].map(|()| self.remade(registry).ok().flatten()) {
            [Some(tried), Some(new)] if is_true(&tried) => {
                let same = other.equals(&self.all_of_others(&new)?, 0.0);
                same.map_err(|fault| fault.about("on another array, beside a new copy of the step"))
            }
            _ => Ok(()),
        }
    }

    fn threads(&self) -> Result {
        let step = &self.0.step;
        let wholes: Vec<_> =
            [self.all(step, 0)?].into_iter().chain(self.all_of_others(step).ok()).collect();
        let parts: Vec<_> = wholes.iter().map(|it| regions::samples(it.0.shape(), None)).collect();
        race(|thread, round| {
            let which = thread % wholes.len();
            let Some(region) = parts[which].iter().cycle().nth(round * THREADS + thread) else {
                return Ok(());
            };
            let item = if which == 0 { self.fresh(step) } else { self.on_others(step) }?;
            read(&item, region, 1)?.equals(&wholes[which].part(region)?, wholes[which].tolerance())
        })
    }
}

/// Regions of inputs, each with its item's address.
#[derive(Default)]
struct Log {
    foreseen: Vec<(usize, Runs)>,
    read: Vec<(usize, Runs)>,
}

struct Watched {
    item: Item,
    info: ArrayInfo,
    log: Arc<Mutex<Log>>,
}

impl Opener for Arc<Watched> {
    fn descriptor(&self) -> &Descriptor {
        self.item.descriptor()
    }

    fn open(&self, _: &ItemKey) -> Result<Box<dyn Reader>> {
        Ok(Box::new(Self::clone(self)))
    }
}

impl Reader for Arc<Watched> {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn inner_chunks(&self, region: &[Run], _: &mut dyn FnMut(ChunkUse)) -> Result {
        self.log.lock().foreseen.push((self.item.address(), region.into()));
        Ok(())
    }

    fn read_masked(
        &self,
        region: &[Run],
        out: &mut Target<'_>,
        context: &ReadContext<'_>,
    ) -> Option<Result<Mask>> {
        self.log.lock().read.push((self.item.address(), region.into()));
        Some(self.item.read_masked(region, out, context))
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        self.log.lock().read.push((self.item.address(), region.into()));
        self.item.read(region, out, context)
    }
}
