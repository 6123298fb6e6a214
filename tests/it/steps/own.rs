//! Steps of the user's own, and what the contract says of faulty ones.

use super::ramp;
use crate::support::fails;
use patchframe::formats::Raster;
use patchframe::ndarray::{Array1, array, s};
use patchframe::prelude::*;
use patchframe::source::{ArrayInfo, Portable, Runtime};
use patchframe::testing::assert_transform_contract;
use patchframe::transform::{Along, Input, Needs, Output};
use patchframe::{ErrorKind, Registry, Transform};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

type Line = Lazy<f32, Time>;

fn counting(len: usize) -> Line {
    Lazy::from_array(Array1::from_shape_fn(len, |at| (at * at % 37) as f32))
}

/// The mean of each so many samples.
#[derive(Serialize, Deserialize)]
struct Pool(usize);

impl Transform for Pool {
    const NAME: &str = "test.pool";
    type Capability = Portable;
    type Input = Line;
    type Output = Line;

    fn along(&self, _: &str) -> Along {
        Along::Stretched
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        inputs[0].resized("time", inputs[0].length("time")? / self.0)
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        let wanted = needs.wanted("time")?;
        needs.read(0, "time", (wanted.start * self.0) as i64..(wanted.end * self.0) as i64)
    }

    fn run(&self, input: Input<Line>, mut output: Output<Line>) -> Result {
        let samples = input.values();
        output
            .values()
            .iter_mut()
            .zip(samples.exact_chunks(self.0))
            .for_each(|(mean, chunk)| *mean = chunk.sum() / self.0 as f32);
        Ok(())
    }
}

struct Mix;

impl Transform for Mix {
    const NAME: &str = "test.mix";
    type Capability = Runtime;
    type Input = (Line, Line, f32);
    type Output = Line;

    fn along(&self, _: &str) -> Along {
        Along::Near(0)
    }

    fn run(&self, input: Input<Self::Input>, mut output: Output<Line>) -> Result {
        let (sound, noise, gain) = input.split();
        output.values().assign(&(&sound.values() + &noise.values() * gain.number()));
        Ok(())
    }
}

/// Running sums, which it claims need only `along`.
struct Sums(Along, Arc<AtomicUsize>);

impl Transform for Sums {
    const NAME: &str = "test.sums";
    type Capability = Runtime;
    type Input = Line;
    type Output = Line;

    fn along(&self, _: &str) -> Along {
        self.0
    }

    fn run(&self, input: Input<Line>, mut output: Output<Line>) -> Result {
        self.1.fetch_add(input.values().len(), Relaxed);
        let sums = input.values().into_iter().scan(0.0, |sum, sample| {
            *sum += sample;
            Some(*sum)
        });
        output.values().iter_mut().zip(sums).for_each(|(slot, sum)| *slot = sum);
        Ok(())
    }
}

fn broken_clauses(array: &Line) -> String {
    let checked =
        std::panic::AssertUnwindSafe(|| assert_transform_contract(array, &Registry::new()));
    *std::panic::catch_unwind(checked).unwrap_err().downcast().unwrap()
}

#[test]
fn a_step_at_another_rate_is_windowed_in_seconds_and_carries_validity() -> Result {
    let sound = Line::from_array_with_rate(array![1.0, 3.0, 5.0, f32::NAN, 2.0, 4.0], 4, Seconds)?;
    let pooled = sound.step(Pool(2))?;
    assert_eq!(pooled.sample_rate()?, Some(2.try_into()?));
    assert_eq!(
        sound.slice(Time(4)..)?.step(Pool(2))?.load()?,
        pooled.slice(Seconds(1.0)..)?.load()?
    );
    assert_eq!(pooled.valid()?.load()?, array![true, false, true]);
    assert_transform_contract(&counting(40).step(Pool(4))?, &Registry::new().transform::<Pool>());
    Ok(())
}

#[test]
fn a_step_takes_further_arrays_and_a_number_of_each_row() -> Result {
    #[derive(Schema)]
    struct Clip {
        sound: Line,
        gain: f32,
    }
    let (sound, noise) = (counting(3), Line::from_array(array![1.0, 1.0, -1.0]));
    let clips = Dataset::from_rows([2.0, 3.0].map(|gain| Clip { sound: sound.clone(), gain }))?;
    assert_eq!(
        clips.column(|c| c.sound.step_with(Mix, (&noise, c.gain)))?,
        array![[2.0, 3.0, 2.0], [3.0, 4.0, 1.0]]
    );
    assert_transform_contract(&sound.step_with(Mix, (&noise, 0.5))?, &Registry::new());
    fails(sound.step_with(Mix, (counting(5), 1.0))?.load(), ErrorKind::Shape, &["3 and 5"]);
    fails(
        Raster::from_array(ramp((1, 1, 1))).erase().step(Pool(1))?.load(),
        ErrorKind::SchemaMismatch,
        &["test.pool", "(time)"],
    );
    Ok(())
}

#[test]
fn windows_of_a_step_that_needs_everything_compute_it_once() -> Result {
    let work = Arc::<AtomicUsize>::default();
    let sums = counting(1000).step(Sums(Along::Whole, Arc::clone(&work)))?;
    let parts = (0..10)
        .map(|at| sums.slice(Time(100 * at)..Time(100 * at + 100))?.load())
        .collect::<Result<Vec<_>>>()?;
    assert_eq!(work.load(Relaxed), 1000);
    assert_eq!(parts[7], sums.load()?.slice(s![700..800]));
    assert_transform_contract(&sums, &Registry::new());
    Ok(())
}

#[test]
fn the_contract_names_what_a_step_gets_wrong() -> Result {
    let report = broken_clauses(&counting(9).step(Sums(Along::Near(2), Arc::default()))?);
    assert!(
        report.contains("test.sums") && report.contains("- parts: the part [4..5 step 1]"),
        "{report}"
    );
    assert!(
        broken_clauses(&counting(8).step(Pool(2))?)
            .contains("- round trip: the step `test.pool` is not registered")
    );

    struct Idle;
    impl Transform for Idle {
        const NAME: &str = "test.idle";
        type Capability = Runtime;
        type Input = Line;
        type Output = Line;

        fn run(&self, _: Input<Line>, _: Output<Line>) -> Result {
            Ok(())
        }
    }
    assert!(
        broken_clauses(&counting(8).step(Idle)?).contains("- whole: an element is not written")
    );
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn a_portable_step_is_saved_with_its_dataset_and_a_closure_is_refused() -> Result {
    use patchframe::formats::{Npy, write_npy};
    #[derive(Schema)]
    struct Clip {
        sound: Line,
    }
    let folder = tempfile::tempdir()?;
    let (file, saved) = (folder.path().join("sound.npy"), folder.path().join("saved"));
    write_npy(std::fs::File::create(&file)?, &array![1.0_f32, 3.0, 5.0, 7.0].into())?;
    let clips = Dataset::from_rows([Clip { sound: Npy::open(&file)? }])?;
    let registry = Registry::new().transform::<Pool>();
    let stepped = |c: Cols<Clip>| c.sound.set(c.sound.step(Pool(2)) + 1.0);
    for rows in [clips.assign(stepped)?, clips.couple(stepped)?] {
        rows.save(&saved)?;
        fails(
            Dataset::<Clip>::load(&saved),
            ErrorKind::Unsupported,
            &["test.pool", "not registered"],
        );
        assert_eq!(
            Dataset::<Clip>::load_with(&saved, &registry)?.column(|c| c.sound)?,
            array![[3.0, 7.0]]
        );
    }
    let closure = clips.assign(|c| c.sound.set(c.sound.map_elements(|it| it)))?;
    fails(closure.save(&saved), ErrorKind::Unsaveable, &["map_elements", "Portable"]);
    write_npy(std::fs::File::create(&file)?, &array![0.0_f32, 3.0, 5.0, 7.0].into())?;
    fails(
        Dataset::<Clip>::load_with(&saved, &registry)?.column(|c| c.sound),
        ErrorKind::Changed,
        &["sound.npy"],
    );
    Ok(())
}

/// What a step that subtracts the sum of its array can get wrong.
#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
enum Slip {
    None,
    KeepsTheFirstSum,
    KeepsTheLeastSum,
    SharesScratch,
    AddsToItsOutput,
    SumsItsPart,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct LessSum(Slip, #[serde(skip)] std::sync::Mutex<Option<f32>>);

impl Transform for LessSum {
    const NAME: &str = "test.less_sum";
    type Capability = Portable;
    type Input = Line;
    type Output = Line;

    fn along(&self, _: &str) -> Along {
        if self.0 == Slip::SumsItsPart { Along::Near(0) } else { Along::Whole }
    }

    fn run(&self, input: Input<Line>, mut output: Output<Line>) -> Result {
        let (own, kept) = (input.values().sum(), || self.1.lock().unwrap());
        let sum = match self.0 {
            Slip::KeepsTheFirstSum => *kept().get_or_insert(own),
            Slip::KeepsTheLeastSum => {
                let mut kept = kept();
                let least = kept.unwrap_or(own).min(own);
                *kept.insert(least)
            }
            Slip::SharesScratch => {
                *kept() = Some(own);
                std::thread::yield_now();
                kept().unwrap()
            }
            _ => own,
        };
        output.values().zip_mut_with(&input.values(), |slot, sample| {
            *slot = sample - sum + if self.0 == Slip::AddsToItsOutput { *slot * 1e38 } else { 0.0 };
        });
        Ok(())
    }
}

#[test]
fn what_a_step_keeps_between_calls_is_caught() -> Result {
    let registry = Registry::new().transform::<LessSum>();
    let stepped = |slip| counting(9).step(LessSum(slip, Default::default()));
    assert_transform_contract(&stepped(Slip::None)?, &registry);
    for (slip, clause) in [
        (Slip::KeepsTheFirstSum, "other arrays"),
        (Slip::KeepsTheLeastSum, "other arrays"),
        (Slip::SharesScratch, "threads"),
        (Slip::AddsToItsOutput, "whole"),
        (Slip::SumsItsPart, "parts"),
    ] {
        let array = stepped(slip)?;
        let check = std::panic::AssertUnwindSafe(|| assert_transform_contract(&array, &registry));
        let report =
            *std::panic::catch_unwind(check).expect_err(clause).downcast::<String>().unwrap();
        assert!(report.contains(&format!("- {clause}:")), "{clause}: {report}");
    }
    Ok(())
}
