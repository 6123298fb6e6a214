use super::*;
use patchframe::collision::{Keep, Left};
use patchframe::dataset::Provenance;
use patchframe::deferred::Effect::{Drop, Extend, Mint, Preserve, Rewrite, Union};
use patchframe::deferred::{Datasets, Inputs, Operator, Transitions};
use patchframe::ndarray::Array1;
use patchframe::source::Runtime;
use patchframe::testing::assert_operator_contract;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

struct Verb<D, T>(Transitions, fn(&D) -> Result<Dataset<T>>);

impl<In: Inputs<Datasets = D>, D: 'static, T: Schema> Operator<In> for Verb<D, T> {
    const NAME: &str = "test.verb";
    type Capability = Runtime;
    type Output = T;

    fn transitions(&self) -> Transitions {
        self.0
    }

    fn run(&self, input: &D) -> Result<Dataset<T>> {
        self.1(input)
    }
}

#[track_caller]
fn keeps<D: Datasets + 'static, T: Schema>(
    declared: Transitions,
    input: &D,
    verb: fn(&D) -> Result<Dataset<T>>,
) {
    assert_operator_contract(Verb(declared, verb), input);
}

#[track_caller]
fn breaks<D: Datasets + 'static, T: Schema>(
    clause: &str,
    declared: Transitions,
    input: &D,
    verb: fn(&D) -> Result<Dataset<T>>,
) {
    let panic = catch_unwind(AssertUnwindSafe(|| keeps(declared, input, verb))).expect_err(clause);
    let message = panic.downcast::<String>().unwrap();
    assert!(message.contains(&format!("\n- {clause}:")), "{clause} is not in: {message}");
}

/// Everything is declared, so that nothing passes through to hide a fault.
const SAME: Transitions = Transitions::unary()
    .schema(Preserve)
    .table(Preserve)
    .couplings(Preserve)
    .sources(Preserve)
    .identity(Preserve);
const NEW: Transitions = SAME.schema(Mint).table(Mint).couplings(Mint).identity(Mint);
const PLAN: Transitions = Transitions::plan().sources(Union);
const UNITED: Transitions = Transitions::composition().sources(Union);

#[derive(Schema)]
struct Extra {
    extra: i64,
}

fn noted(name: &str) -> Result<Dataset<Call>> {
    let calls = calls().with_metadata(name, 1)?.with_provenance(Provenance::new("csv", name))?;
    calls.couple(|c| c.end.set(c.end + 1.0))
}

#[test]
fn the_unary_verbs_keep_their_declarations() -> Result {
    let (calls, fewer) = (&noted("a")?, SAME.table(Drop));
    keeps(fewer, calls, |it| it.filter(|c| c.score.gt(4)));
    keeps(fewer, calls, |it| it.distinct_by(|c| c.site));
    keeps(fewer, calls, |it| it.head(2));
    keeps(fewer, calls, |it| Ok(it.split_by(|c| c.site, [0.5, 0.5], 7)?[1].clone()));
    keeps(fewer, calls, |it| it.tail(2));
    keeps(fewer, calls, |it| it.sample(3, 7));
    keeps(fewer, calls, |it| it.take((0..it.len()).step_by(2)));
    keeps(fewer, calls, |it| it.sort_by(|c| c.score));
    keeps(SAME.table(Rewrite), calls, |it| it.sort_by(|c| c.score));
    keeps(SAME.table(Rewrite), calls, |it| it.assign(|c| c.score.set(c.score + 1)));
    keeps(SAME.table(Rewrite).couplings(Extend), calls, |it| it.couple(|c| c.score.set(1)));
    keeps(SAME.couplings(Drop), calls, |it| it.consume(|c| c.end));
    keeps(SAME.schema(Extend), calls, |it| it.extend(|c| Cols::<Extra> { extra: c.score }));
    keeps(SAME, calls, |it| it.project(|c| c));
    keeps(SAME, calls, |it| it.select::<Call>());
    keeps(SAME, calls, |it| it.erase()?.narrow::<Call>());
    keeps(SAME.sources(Extend), calls, |it| it.with_metadata("b", 2));
    keeps(SAME.sources(Extend), calls, |it| it.with_provenance(Provenance::new("csv", "b")));

    let erased = &calls.erase()?;
    keeps(SAME.schema(Drop), erased, |it| it.keep(["end"]));
    keeps(SAME.schema(Drop).couplings(Drop), erased, |it| it.drop(["end"]));
    keeps(SAME.schema(Rewrite).couplings(Rewrite), erased, |it| it.rename([("end", "stop")]));
    keeps(SAME.schema(Extend), erased, |it| it.add_column("one", |_| lit(1_i64)));
    keeps(SAME.identity(Mint), erased, |it| it.set_index("score"));

    #[derive(Schema)]
    struct Trace {
        samples: Lazy<i32, Time>,
    }
    let traces =
        Dataset::from_rows([Trace { samples: Lazy::from_array(Array1::from_iter(0..4)) }])?;
    keeps(SAME, &traces, |it| it.materialize(|c| c.samples));
    Ok(())
}

#[test]
fn the_verbs_that_make_new_rows_keep_their_declarations() -> Result {
    let calls = &noted("a")?;
    keeps(Transitions::creation(), &(), |()| Dataset::from_rows([Extra { extra: 1 }]));
    keeps(Transitions::creation(), &(), |()| {
        Dataset::<Extra>::from_columns(|| Cols::<Extra> { extra: lit(1) })
    });
    keeps(NEW, calls, |it| it.summarize(|c| Aggs::<Extra> { extra: c.score.sum() }));
    keeps(NEW, calls, |it| {
        it.group_by(|c| c.site)?.agg(|_, c| Aggs::<Extra> { extra: c.score.sum() })
    });
    keeps(NEW, calls, |it| it.partition(|c| c.site));
    keeps(PLAN, calls, |it| it.plan_rows(it.labels()?));
    keeps(PLAN, calls, |it| {
        it.random_windows(|c| Seconds::between(0.0, c.end), Seconds(1.0), 2, 7)
    });
    keeps(PLAN, calls, |it| it.windows_around(|c| Seconds::between(0.0, c.end), Seconds(1.0)));
    let coarse = calls.windows(|c| Seconds::between(0.0, c.end), Grid::new(Seconds(1.0)))?;
    keeps(PLAN, &coarse, |it| it.refine(Grid::new(Seconds(0.5))));
    keeps(NEW.identity(Rewrite), &calls.partition(|c| c.site)?, |it| it.flatten(|c| c.rows));
    keeps(NEW.identity(Rewrite), &calls.partition(|c| c.end.gt(0.0))?, |it| it.extract(|c| c.rows));
    keeps(PLAN, calls, |it| it.windows(|c| Seconds::between(0.0, c.end), Grid::new(Seconds(1.0))));
    Ok(())
}

#[test]
fn the_verbs_of_several_datasets_keep_their_declarations() -> Result {
    let (calls, others) = (noted("a")?, noted("b")?);
    let two = &(calls.clone(), others.head(2)?);
    keeps(PLAN, two, |(a, b)| a.join(b, |a, b| a.site.eq(b.site)));
    keeps(PLAN, two, |(a, b)| a.left_join(b, |a, b| a.id.eq(b.id)));
    keeps(PLAN, two, |(a, b)| b.right_join(a, |a, b| a.id.eq(b.id)));
    keeps(PLAN, two, |(a, b)| a.outer_join(b, |a, b| a.score.lt(b.score)));
    let fewer = UNITED
        .schema(Preserve)
        .table(Drop)
        .couplings(Preserve)
        .sources(Preserve)
        .identity(Preserve);
    keeps(fewer, two, |(a, b)| a.semi_join(b, |a, b| a.id.eq(b.id)));
    keeps(fewer, two, |(a, b)| a.anti_join(b, |a, b| a.id.eq(b.id)));

    keeps(UNITED, &(calls.head(2)?, calls.tail(2)?), |(a, b)| a.concat_rows([b]));
    keeps(UNITED, &vec![calls.head(1)?, others.tail(2)?], |all| all[0].concat_rows(&all[1..]));
    let erased = (calls.erase()?, others.erase()?);
    keeps(UNITED.table(Mint).identity(Mint), &erased, |(a, b)| a.concat_rows_renumbered([b]));
    keeps(UNITED, &(calls.clone(), others.clone()), |(a, b)| a.concat_columns(b));
    keeps(UNITED, two, |(a, b)| a.outer_concat_columns(b));
    keeps(SAME.schema(Drop), &calls.concat_columns(&others)?, |it| it.on_collision(Keep(Left)));

    let applied = UNITED.table(Mint).identity(Rewrite);
    let plan = calls.head(2)?.windows(|c| Seconds::between(0.0, c.end), Grid::new(Seconds(1.0)))?;
    let planned = &(calls.clone(), plan.clone());
    keeps(applied, planned, |(calls, plan)| calls.explode(plan));
    keeps(fewer, planned, |(calls, plan)| calls.referenced_by(plan, |c| c.source));
    keeps(fewer.table(Preserve).sources(Union), &(plan, others), |(plan, to)| {
        plan.rebind(|c| c.source, to)
    });
    let pairs = calls.join(&calls, |a, b| a.site.eq(b.site))?;
    keeps(applied.schema(Extend), &(calls, pairs), |(calls, plan)| calls.merge(calls, plan));
    Ok(())
}

#[test]
fn a_wrong_operator_is_caught_for_each_transition() -> Result {
    let calls = &noted("a")?.erase()?;
    type Erasing = fn(&Dataset<Erased>) -> Result<Dataset<Erased>>;
    type Part = fn(Transitions, patchframe::deferred::Effect) -> Transitions;
    let more_rows: Erasing = |it| it.concat_rows([&stranger()?]);
    let parts: [(&str, Part, Erasing, Erasing); 4] = [
        (
            "schema",
            Transitions::schema,
            |it| it.add_column("one", |_| lit(1_i64)),
            |it| it.drop(["site"]),
        ),
        ("table", Transitions::table, more_rows, |it| it.head(2)),
        (
            "couplings",
            Transitions::couplings,
            |it| it.couple(|c| c.col::<i64>("score").set(1)),
            |it| it.consume(|c| c.col::<f64>("end")),
        ),
        ("sources", Transitions::sources, |it| it.with_metadata("b", 2), |_| stranger()),
    ];
    for (name, part, adding, losing) in parts {
        for effect in [Preserve, Extend, Rewrite, Union] {
            breaks(&format!("{name} ({effect})"), part(SAME, effect), calls, losing);
        }
        for effect in [Preserve, Drop, Rewrite, Union] {
            breaks(&format!("{name} ({effect})"), part(SAME, effect), calls, adding);
        }
    }
    let changing: Erasing = |it| it.assign(|c| c.col::<i64>("score").set(0));
    for effect in [Preserve, Extend, Drop, Union] {
        breaks(&format!("table ({effect})"), SAME.table(effect), calls, changing);
    }
    breaks("table (preserve)", SAME, calls, |it| it.sort_by(|c| c.col::<i64>("score")));
    breaks("table (not declared)", Transitions::unary(), calls, |it| it.head(2));

    for effect in [Preserve, Rewrite, Union] {
        breaks(&format!("identity ({effect})"), SAME.identity(effect), calls, |it| {
            it.set_index("id")
        });
    }
    for effect in [Mint, Rewrite, Extend, Drop] {
        breaks(&format!("identity ({effect})"), SAME.identity(effect), calls, |it| Ok(it.clone()));
    }
    Ok(())
}

/// One row with the fields and the coupling of `noted`, a label of its own, and no notes.
fn stranger() -> Result<Dataset<Erased>> {
    let call = Call { id: 9, site: "elm".into(), score: 1, end: 1.0 };
    Dataset::from_rows([call])?.couple(|c| c.end.set(c.end + 1.0))?.erase()
}

#[test]
fn a_wrong_family_and_a_changing_or_undeferrable_operator_are_caught() {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let calls = &calls();
    breaks("family", Transitions::creation(), calls, |_| Ok(super::calls()));
    breaks("family", Transitions::plan(), calls, |_| Ok(super::calls()));
    breaks("a second run", SAME.table(Drop), calls, |it| it.head(RUNS.fetch_add(1, Relaxed)));
    breaks("deferred", SAME.table(Drop), calls, |it| it.take([0]));
}

#[derive(Schema)]
struct Score {
    score: i64,
}

/// An operator that is right on rows which are fresh, sorted and plenty.
#[derive(serde::Serialize, serde::Deserialize)]
struct Fragile(u8, #[serde(skip)] std::sync::Mutex<Option<i64>>);

impl Operator<Score> for Fragile {
    const NAME: &str = "test.fragile";
    type Capability = patchframe::source::Portable;
    type Output = Score;

    fn transitions(&self) -> Transitions {
        if self.0 < 3 { SAME } else { SAME.table(Rewrite) }
    }

    fn run(&self, rows: &Dataset<Score>) -> Result<Dataset<Score>> {
        let (own, kept) = (rows.column(|c| c.score)?.sum(), || self.1.lock().unwrap());
        let total = match self.0 {
            0 => return rows.sort_by(|c| c.score),
            1 => {
                return rows
                    .take(rows.labels()?.into_iter().map(|label| u64::from(label) as usize));
            }
            2 if rows.len() == 1 => panic!("no second row"),
            2 => return Ok(rows.clone()),
            3 => *kept().get_or_insert(own),
            4 => {
                *kept() = Some(own);
                std::thread::yield_now();
                kept().unwrap()
            }
            _ => own,
        };
        rows.assign(|c| c.score.set(c.score - total))
    }
}

#[test]
fn an_operator_that_suits_only_its_first_input_is_caught() -> Result {
    let scores = Dataset::from_rows((1..5).map(|score| Score { score }))?;
    let check = |slip| assert_operator_contract(Fragile(slip, Default::default()), &scores);
    check(5);
    let clauses = [
        "on the rows reversed",
        "on the rows reversed",
        "on one row",
        "on every second row",
        "threads",
    ];
    for (slip, clause) in (0..).zip(clauses) {
        let report = catch_unwind(AssertUnwindSafe(|| check(slip))).expect_err(clause);
        let report = report.downcast::<String>().unwrap();
        assert!(report.contains(&format!("\n- {clause}:")), "{clause}: {report}");
    }
    Ok(())
}
