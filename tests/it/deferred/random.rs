use super::*;
use patchframe::dataset::Mode;
use proptest::prelude::{Strategy, prop};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

/// A verb and its argument.
type Step = (u8, usize);

fn step<M: Mode + patchframe::dataset::UsableIn<M>>(
    it: &Dataset<Call, M>,
    (verb, n): Step,
) -> Result<Dataset<Call, M>> {
    let k = n as i64;
    match verb {
        0 => it.filter(|c| c.score.ge(k - 3) | c.site.eq("a")),
        1 => it.sort_by(|c| (c.site.desc(), c.score)),
        2 => it.head(n + 4),
        3 => it.tail(n + 4),
        4 => it.sample(n + 4, n as u64),
        5 => it.distinct_by(|c| (c.site, c.score)),
        6 => it.assign(|c| c.score.set(when(c.id.lt(n as u32), c.score + k).otherwise(c.score))),
        7 => it.couple(|c| c.score.set(c.score.call(DOUBLE) - k)),
        8 => it.couple(|c| c.end.set(c.end + 0.1)),
        9 => it.consume(|c| c.score),
        10 => it.filter(|c| c.score.lt(k))?.concat_rows([&it.filter(|c| c.score.ge(k))?]),
        11 => it.semi_join(&it.head(n)?, |a, b| a.site.eq(b.site)),
        12 => {
            let grid = Grid::new(Seconds(0.5 + n as f64 / 4.0));
            let plan = it.windows(|c| Seconds::between(0.0, c.end), grid)?;
            it.explode(&plan)?.distinct_by(|(call, _)| call.id)?.project(|(call, _)| call)
        }
        13 => it.partition(|c| c.site)?.flatten(|c| c.rows.each(|rows| rows.tail(n))),
        14 => it.erase()?.rename([("end", "stop")])?.rename([("stop", "end")])?.narrow(),
        15 => Ok(it.split_by(|c| c.id, [0.2, 0.8], n as u64)?[1].clone()),
        // It fails on short input, which must be so in every mode.
        _ => it.take([n, 0]),
    }
}

#[test]
fn random_chains_give_the_same_rows_eagerly_deferred_and_replayed() {
    let values = prop::collection::vec(("[abc]", -4_i64..9, 0_u8..12), 0..14);
    let calls = values.prop_map(|values| {
        let call = |((site, score, end), id)| Call { id, site, score, end: f64::from(end) / 4.0 };
        values.into_iter().zip(0..).map(call).collect::<Vec<_>>()
    });
    let steps = prop::collection::vec((0_u8..17, 0_usize..8), 0..8);
    let config = Config { cases: 150, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let agree = |(calls, steps): (Vec<Call>, Vec<Step>)| {
        let calls = Dataset::from_rows(calls).unwrap();
        let seen = |result: Result<Dataset<Call>>| {
            let result = result.map_err(|error| error.kind())?;
            let is_own = result.identity() == calls.identity();
            Ok::<_, ErrorKind>((rows(&result), result.couplings(), is_own))
        };
        let eager = seen(steps.iter().try_fold(calls.clone(), |it, &next| step(&it, next)));
        let chain = steps.iter().try_fold(calls.defer_strict()?, |it, &next| step(&it, next))?;
        assert_eq!(seen(chain.collect()), eager, "{chain}");
        assert_eq!(seen(replayed(&chain, &calls)), eager, "{chain}");
        Ok(())
    };
    runner.run(&(calls, steps), agree).unwrap();
}
