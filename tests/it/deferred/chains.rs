use super::*;
use patchframe::WarningKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

#[test]
fn a_long_chain_runs_prints_saves_and_drops_on_a_small_stack() -> Result {
    let work = || -> Result {
        let mut chain = calls().defer();
        for _ in 0..3000 {
            chain = chain.head(4)?;
        }
        assert_eq!(chain.collect()?.len(), 4);
        assert_eq!(chain.explain().lines().count(), 3002);
        assert_eq!(replayed(&chain, &calls())?.len(), 4);
        Ok(())
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work)?.join().unwrap()
}

#[test]
fn a_step_is_freed_after_its_last_use() -> Result {
    use patchframe::ndarray::Array1;
    use patchframe::source::{Handle, ItemInfo, Runtime};

    /// Lives as long as a cell that reads from it.
    struct Witness(#[allow(dead_code)] Arc<()>);
    impl Source for Witness {
        const NAME: &str = "test.witness";
        type Capability = Runtime;
        type Item = u32;
        type Element = u8;
        type Dims = Time;
        fn info(&self, _: &u32) -> Result<ItemInfo<Time>> {
            Ok(ItemInfo::new(1))
        }
        fn read_full(&self, _: &u32) -> Result<Array1<u8>> {
            Ok(Array1::zeros(1))
        }
    }
    #[derive(Schema)]
    struct Row {
        array: Lazy<u8, Time>,
        most_alive: u64,
    }

    let token = Arc::new(());
    let array = Handle::new(Witness(token.clone()))?.item(0_u32);
    let mut chain = Dataset::from_rows([Row { array, most_alive: 0 }])?.defer();
    let weak = Arc::downgrade(&token);
    for _ in 0..20 {
        let (made, seen) = (weak.clone(), weak.clone());
        chain = chain.assign(|c| {
            let fresh = move |_| Ok(Handle::new(Witness(made.upgrade().unwrap()))?.item(0_u32));
            let alive = move |most: u64| most.max(seen.strong_count() as u64);
            (
                c.array.set(c.most_alive.try_apply(fresh)),
                c.most_alive.set(c.most_alive.apply(alive)),
            )
        })?;
    }
    // The token, the input's array, the last step's and this step's.
    assert_eq!(chain.collect()?.row(0)?.most_alive, 4);
    Ok(())
}

#[test]
fn a_plan_and_a_dataset_collected_separately_fit_each_other() -> Result {
    let fresh = calls().defer().erase()?.set_index("score")?;
    let grid = Grid::new(Seconds(1.0));
    let plan = fresh.windows(|c| Seconds::between(0.0, c.col::<f64>("end")), grid)?.collect()?;
    assert_ne!(fresh.collect()?.identity(), calls().identity());
    assert_eq!(fresh.collect()?.explode(&plan)?.len(), 10);
    assert_eq!(fresh.explode(&plan)?.collect()?.len(), 10);

    let lookalike = calls().defer().erase()?.set_index("score")?;
    assert_refused(lookalike.explode(&plan), ErrorKind::ForeignPlan, "another dataset");
    Ok(())
}

#[test]
fn a_step_that_mints_and_changes_its_rows_between_runs_is_refused() -> Result {
    let least = Arc::new(AtomicI64::new(0));
    let seen = least.clone();
    let kept = calls().defer().filter(|c| c.score.apply(move |it| it >= seen.load(Relaxed)))?;
    let plan = kept.windows(|c| Seconds::between(0.0, c.end), Grid::new(Seconds(1.0)))?;
    assert_eq!(plan.head(99)?.collect()?.len(), 10);
    least.store(6, Relaxed);
    assert_refused(plan.collect(), ErrorKind::Changed, "gave 10 rows");
    Ok(())
}

#[test]
fn a_step_that_two_others_use_runs_once() -> Result {
    let runs = Arc::new(AtomicI64::new(0));
    let counter = runs.clone();
    let shared =
        calls().defer().filter(|c| c.id.apply(move |_| counter.fetch_add(1, Relaxed) >= 0))?;
    let both = shared.head(2)?.concat_rows([&shared.tail(2)?])?;
    assert_eq!(runs.load(Relaxed), 0);
    assert_eq!(both.collect()?.labels()?, [1, 2, 4, 5]);
    assert_eq!(runs.load(Relaxed), 5);
    Ok(())
}

#[test]
fn explain_lists_the_steps_and_a_failure_names_one() -> Result {
    let chain = calls().defer_as("calls").sort_by(|c| c.score.desc())?.take([0, 7])?;
    let fields = "{ id: u32 (index), site: String, score: i64, end: f64 }";
    let steps = "#1 = calls → sort_by(score descending)\n#2 = #1 → take(2 rows)";
    assert_eq!(chain.explain(), format!("calls: 5 rows of {fields}\n{steps}\ngives {fields}"));
    assert_refused(
        chain.collect(),
        ErrorKind::MissingRow,
        "step 2, `take(2 rows)`: there is no row 7",
    );

    let dividing = calls().defer().head(4)?.filter(|c| (lit(4_i64) / c.score).gt(1.0))?;
    let error =
        assert_refused(dividing.collect(), dividing.collect().unwrap_err().kind(), "step 2");
    assert_eq!(error.row(), Some("4"));
    Ok(())
}

#[test]
fn a_closure_warns_with_its_line_and_is_an_error_in_a_strict_chain() -> Result {
    let odd = |calls: Deferred<Call>| calls.filter(|c| c.id.apply(|id| id % 2 == 1));
    let place = format!("chains.rs:{}", line!() - 1);

    let chain = odd(calls().defer())?.head(2)?;
    let [warning] = chain.warnings() else { panic!("{:?}", chain.warnings()) };
    assert!(warning.kind() == WarningKind::Unsaveable && warning.to_string().contains(&place));
    assert!(chain.collect()?.warnings().is_empty());
    assert_refused(chain.chain()?.to_json(), ErrorKind::Unsaveable, &place);
    assert_refused(chain.defer_strict(), ErrorKind::Unsaveable, &place);

    let strict = calls().defer_strict()?.filter(|c| c.score.call(DOUBLE).gt(10))?;
    assert!(strict.warnings().is_empty());
    assert_eq!(strict.collect()?.labels()?, [2, 3]);
    assert_refused(odd(strict), ErrorKind::Unsaveable, &place);
    Ok(())
}

#[test]
fn named_functions_are_equal_by_name_and_closures_that_capture_are_not() -> Result {
    let named = |calls: Dataset<Call>| calls.couple(|c| c.score.set(c.score.call(DOUBLE)));
    let unnamed = |calls: Dataset<Call>, doubles| {
        calls.couple(move |c| c.score.set(c.score.apply(move |n| n * if doubles { 2 } else { 3 })))
    };
    let (head, tail) = (calls().head(1)?, calls().tail(1)?);
    let stacked = named(head.clone())?.concat_rows([&named(tail.clone())?])?;
    assert_eq!(stacked.column(|c| c.score)?.to_vec(), [10, 6]);
    assert_refused(
        unnamed(head, true)?.concat_rows([&unnamed(tail, false)?]),
        ErrorKind::Coupling,
        "closure",
    );
    Ok(())
}
