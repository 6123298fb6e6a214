use super::*;
use patchframe::dataset::Provenance;
use patchframe::deferred::{Effect, Many, Operator, Transitions, Two};
use patchframe::ops::RowPlan;
use patchframe::source::{Portable, Runtime};
use patchframe::testing::assert_operator_contract;
use serde::{Deserialize, Serialize};

/// Builds its rows anew, so everything else has to pass through.
#[derive(Serialize, Deserialize)]
pub struct AtLeast(pub i64);

impl Operator<Call> for AtLeast {
    const NAME: &str = "test.at_least";
    type Capability = Portable;
    type Output = Call;

    fn transitions(&self) -> Transitions {
        Transitions::unary().table(Effect::Drop)
    }

    fn run(&self, calls: &Dataset<Call>) -> Result<Dataset<Call>> {
        Dataset::from_rows(rows(calls).into_iter().filter(|call| call.score >= self.0))
    }
}

#[derive(Serialize, Deserialize)]
struct Survey;

impl Operator<()> for Survey {
    const NAME: &str = "test.survey";
    type Capability = Portable;
    type Output = Call;

    fn run(&self, (): &()) -> Result<Dataset<Call>> {
        Ok(calls())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Repeat(pub usize);

impl<S: Schema> Operator<S> for Repeat {
    const NAME: &str = "test.repeat";
    type Capability = Portable;
    type Output = RowPlan<S>;

    fn transitions(&self) -> Transitions {
        Transitions::plan()
    }

    fn run(&self, rows: &Dataset<S>) -> Result<Dataset<RowPlan<S>>> {
        let rounds = (0..self.0).map(|_| rows.labels()).collect::<Result<Vec<_>>>()?;
        Dataset::from_rows(rounds.into_iter().flatten().map(|it| RowPlan { source: Ref::new(it) }))
    }
}

struct Stack;

impl Operator<Many<Call>> for Stack {
    const NAME: &str = "test.stack";
    type Capability = Runtime;
    type Output = Call;

    fn run(&self, all: &Vec<Dataset<Call>>) -> Result<Dataset<Call>> {
        all[0].concat_rows(&all[1..])
    }
}

impl Operator<Two<Call, Call>> for Stack {
    const NAME: &str = "test.stack";
    type Capability = Runtime;
    type Output = Call;

    fn run(&self, (top, bottom): &(Dataset<Call>, Dataset<Call>)) -> Result<Dataset<Call>> {
        top.concat_rows([bottom])
    }
}

#[test]
fn what_is_not_declared_passes_through_or_is_an_error() -> Result {
    let calls =
        calls().with_metadata("year", 2024)?.with_provenance(Provenance::new("csv", "a"))?;
    let loud = calls.apply(AtLeast(6))?;
    assert_eq!((loud.identity(), loud.labels()?), (calls.identity(), vec![2, 3]));
    assert_eq!((loud.metadata(), loud.provenance()), (calls.metadata(), calls.provenance()));
    assert_operator_contract(AtLeast(6), &calls);

    let coupled = calls.couple(|c| c.score.set(c.score + 1))?;
    assert_refused(coupled.apply(AtLeast(6)), ErrorKind::Coupling, "loses the coupling `score = ");
    Ok(())
}

#[test]
fn rows_without_an_index_get_their_identity_back_only_in_their_order() -> Result {
    #[derive(Schema)]
    struct Score {
        score: i64,
    }
    struct Rebuild(fn(&mut [Score]));
    impl Operator<Score> for Rebuild {
        const NAME: &str = "test.rebuild";
        type Capability = Runtime;
        type Output = Score;

        fn run(&self, scores: &Dataset<Score>) -> Result<Dataset<Score>> {
            let mut all = rows(scores);
            self.0(&mut all);
            Dataset::from_rows(all)
        }
    }
    let scores = calls().select::<Score>()?.tail(3)?;
    let same = scores.apply(Rebuild(|_| {}))?;
    assert_eq!((same.identity(), same.labels()?), (scores.identity(), scores.labels()?));
    assert_refused(
        scores.apply(Rebuild(<[_]>::reverse)),
        ErrorKind::Conflict,
        "identity(Effect::Mint)",
    );
    Ok(())
}

#[test]
fn a_plan_of_your_own_fits_only_its_input() -> Result {
    let calls = calls();
    let plan = calls.apply(Repeat(2))?;
    assert_eq!(calls.explode(&plan)?.len(), 10);
    assert_refused(super::calls().explode(&plan), ErrorKind::ForeignPlan, "another dataset");
    assert_operator_contract(Repeat(2), &calls);
    Ok(())
}

#[test]
fn compositions_take_two_datasets_or_many() -> Result {
    let calls = calls();
    let [a, b, c] = [calls.take([4])?, calls.take([0])?, calls.take([2])?];
    assert_eq!(a.apply_with(&b, Stack)?.labels()?, [5, 1]);
    let all = a.defer().apply_all([&b, &c], Stack)?;
    assert_eq!(all.collect()?.labels()?, [5, 1, 3]);
    assert!(all.warnings()[0].to_string().contains("`test.stack` declares `Runtime`"));
    assert_refused(a.defer_strict()?.apply_with(&b, Stack), ErrorKind::Unsaveable, "test.stack");
    assert_operator_contract(Stack, &(a.clone(), b.clone()));
    assert_operator_contract(Stack, &vec![a, b, c]);
    Ok(())
}

#[test]
fn operators_replay_only_if_they_are_registered() -> Result {
    assert_operator_contract(Survey, &());
    let loud = Deferred::create(Survey)?.apply(AtLeast(6))?;
    let text = loud.explode(&loud.apply(Repeat(3))?)?.chain()?.to_json()?;
    let open = Chain::<Exploded<Call, RowPlan<Call>>>::from_json;

    let registry = Registry::new().operator::<Survey, _>().operator::<AtLeast, _>();
    assert_refused(
        open(&text, &registry),
        ErrorKind::Unsupported,
        "`test.repeat` is not registered",
    );
    let registry = registry.operator::<Repeat, RowPlan<Call>>();
    assert_refused(open(&text, &registry), ErrorKind::SchemaMismatch, "step 3");
    let repeated = open(&text, &registry.operator::<Repeat, Call>())?.replay()?.collect()?;
    assert_eq!(repeated.column(|(call, _)| call.id)?.to_vec(), [2, 3, 2, 3, 2, 3]);
    Ok(())
}

#[test]
fn an_operator_applies_to_each_cell() -> Result {
    let loud =
        calls().partition(|c| c.site)?.flatten(|c| c.rows.each(|rows| rows.apply(AtLeast(5))))?;
    assert_eq!(loud.labels()?, [1, 3, 2]);
    Ok(())
}
