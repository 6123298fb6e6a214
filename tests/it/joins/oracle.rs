//! Every way of matching against a test of each pair: eager and deferred, on one thread and three.

use super::{pairs, with_threads};
use crate::support::seeded;
use patchframe::join::{all_pairs, nearest, overlap, top_k};
use patchframe::prelude::*;
use proptest::prelude::*;

#[derive(Schema, Clone, Debug)]
struct Row {
    scene: Option<u8>,
    site: String,
    at: Option<i32>,
    area: Option<Slice<(Band, Y, X)>>,
}

fn row(room: i64) -> impl Strategy<Value = Row> {
    let span = move || {
        (0..room, prop_oneof![9 => 0..8_i64, 1 => 0..room]).prop_map(|(at, len)| (at, at + len))
    };
    let area = (0..3_i64, span(), span()).prop_map(|(band, y, x)| {
        Slice::new((Band(band)..Band(band + 2), Y(y.0)..Y(y.1), X(x.0)..X(x.1))).unwrap()
    });
    let site = prop_oneof![Just("a"), Just("a name too long to be inlined")];
    let often = proptest::option::Probability::new(0.9);
    use proptest::option::weighted;
    (weighted(often, 0..2_u8), site, weighted(often, 0..room as i32), weighted(often, area))
        .prop_map(|(scene, site, at, area)| Row { scene, site: site.into(), at, area })
}

fn same_scene(l: &Row, r: &Row) -> bool {
    l.scene.is_some() && l.scene == r.scene
}

fn shared(l: &Row, r: &Row) -> i64 {
    let Some((l, r)) = l.area.zip(r.area) else { return 0 };
    let bounds = |(Band(band), Y(y), X(x))| [band, y, x];
    let [l0, l1, r0, r1] = [l.start(), l.end(), r.start(), r.end()].map(bounds);
    (0..3).map(|axis| (l1[axis].min(r1[axis]) - l0[axis].max(r0[axis])).max(0)).product()
}

/// A side of no length is a point.
fn meet(l: &Row, r: &Row) -> bool {
    let Some((l, r)) = l.area.zip(r.area) else { return false };
    let bounds = |(Band(band), Y(y), X(x))| [band, y, x];
    let [l0, l1, r0, r1] = [l.start(), l.end(), r.start(), r.end()].map(bounds);
    let holds = |start, end, at| at == start || (start..end).contains(&at);
    (0..3).all(|n| holds(l0[n], l1[n], r0[n]) || holds(r0[n], r1[n], l0[n]))
}

/// The right value less the left one.
fn ahead(l: &Row, r: &Row) -> Option<i32> {
    Some(r.at? - l.at?)
}

/// For each left row, at most `k` right rows, ordered by what `rank` gives them.
fn best<K: Ord>(
    left: &[Row],
    right: &[Row],
    k: usize,
    rank: impl Fn(&Row, &Row) -> Option<K>,
) -> Vec<Vec<usize>> {
    let matches = |l: &Row| {
        let mut ranked: Vec<_> =
            right.iter().enumerate().filter_map(|(at, r)| Some((rank(l, r)?, at))).collect();
        ranked.sort();
        ranked.into_iter().take(k).map(|(_, at)| at).collect()
    };
    left.iter().map(matches).collect()
}

fn expected(matches: &[Vec<usize>], right: usize, [keep_left, keep_right]: [bool; 2]) -> String {
    let (mut rows, mut lonely) = (Vec::new(), vec![keep_right; right]);
    for (left, found) in matches.iter().enumerate() {
        found.iter().for_each(|&right| lonely[right] = false);
        rows.extend(found.iter().map(|right| format!("{left}:{right}")));
        rows.extend((keep_left && found.is_empty()).then(|| format!("{left}:null")));
    }
    rows.extend((0..right).filter(|&row| lonely[row]).map(|row| format!("null:{row}")));
    rows.join(" ")
}

macro_rules! check {
    ($left:ident, $right:ident, $matches:expr, |$l:pat_param, $r:pat_param| $on:expr) => {{
        let (matches, on) = ($matches, |$l: Cols<Row>, $r: Cols<Row>| $on);
        let expect = |keeps| expected(&matches, $right.len(), keeps);
        assert_eq!(pairs(&with_threads(1, || $left.join(&$right, on))?)?, expect([false; 2]));
        assert_eq!(pairs(&with_threads(3, || $left.outer_join(&$right, on))?)?, expect([true; 2]));
        assert_eq!(
            pairs(&$left.defer().left_join(&$right.defer(), on)?.collect()?)?,
            expect([true, false])
        );
        let semi = (0..matches.len()).filter(|&row| !matches[row].is_empty());
        let semi: Vec<_> = semi.map(|row| row as u64).collect();
        assert_eq!($left.semi_join(&$right, on)?.labels()?, semi);
    }};
}

fn check_conditions(l: &[Row], r: &[Row]) -> Result {
    let (left, right) = (Dataset::from_rows(l.to_vec())?, Dataset::from_rows(r.to_vec())?);
    let all =
        |test: fn(&Row, &Row) -> bool| best(l, r, usize::MAX, |l, r| test(l, r).then_some(()));
    check!(left, right, all(|l, r| l.site == r.site && ahead(l, r) == Some(0)), |l, r| {
        l.site.eq(r.site) & l.at.eq(r.at)
    });
    check!(left, right, all(meet), |l, r| l.area.overlaps(r.area));
    check!(left, right, all(|l, r| same_scene(l, r) && meet(l, r) && l.site != r.site), |l, r| {
        overlap(l.area, r.area).within(l.scene.eq(r.scene) & l.site.ne(r.site))
    });
    check!(left, right, all(|l, r| matches!(ahead(l, r), Some(0..3)) && r.site == "a"), |l, r| {
        l.at.le(r.at) & r.at.lt(l.at + 3) & r.site.eq("a")
    });
    Ok(())
}

fn check_measures(l: &[Row], r: &[Row]) -> Result {
    let (left, right) = (Dataset::from_rows(l.to_vec())?, Dataset::from_rows(r.to_vec())?);
    let scoped = |l: &Row, r: &Row| ahead(l, r).filter(|_| same_scene(l, r));
    let near = |range: std::ops::RangeInclusive<i32>| {
        best(l, r, 1, |l, r| scoped(l, r).filter(|by| range.contains(by)).map(|by| (by.abs(), by)))
    };
    let search = |l: Cols<Row>, r: Cols<Row>| nearest(l.at, r.at).within(l.scene.eq(r.scene));
    check!(left, right, near(-3..=3), |l, r| search(l, r).tolerance(3));
    check!(left, right, near(i32::MIN..=0), |l, r| search(l, r).backward());
    check!(left, right, near(0..=i32::MAX), |l, r| search(l, r).forward());
    check!(
        left,
        right,
        best(l, r, 3, |l, r| r.at.filter(|_| same_scene(l, r)).map(|at| -at)),
        |l, r| { top_k(3, r.at).within(l.scene.eq(r.scene)) }
    );
    check!(left, right, best(l, r, 2, |l, r| ahead(l, r).map(i32::abs)), |l, r| {
        top_k(2, (r.at - l.at).abs()).lowest()
    });
    let either = best(l, r, usize::MAX, |l, r| (same_scene(l, r) || meet(l, r)).then_some(()));
    check!(left, right, either, |l, r| all_pairs(l.scene.eq(r.scene) | l.area.overlaps(r.area)));

    let merged = left.merge(&right, &left.join(&right, |l, r| overlap(l.area, r.area))?)?;
    for row in merged.rows()? {
        let With((l, r), measure) = row?;
        assert_eq!(measure.overlap, shared(&l, &r) as f64);
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn small_joins_agree(l in prop::collection::vec(row(12), 0..40), r in prop::collection::vec(row(12), 0..70)) {
        check_conditions(&l, &r).unwrap();
        check_measures(&l, &r).unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(1) })]

    #[test]
    fn joins_through_a_deep_tree_agree(l in prop::collection::vec(row(300), 40), r in prop::collection::vec(row(300), 12_000)) {
        check_conditions(&l, &r).unwrap();
    }
}

#[test]
fn large_keyed_merges_agree_at_any_thread_count() -> Result {
    #[derive(Schema)]
    struct Clip {
        name: String,
        number: u32,
    }
    let clips = |numbers: Vec<u32>| {
        Dataset::from_rows(
            numbers
                .into_iter()
                .map(|number| Clip { name: format!("clip_{:09}", number % 30_000), number }),
        )
    };
    let (left, right) = (clips((0..35_000).collect())?, clips((0..60_000).rev().collect())?);
    let expected = (0..35_000).flat_map(|number| [number % 30_000 + 30_000, number % 30_000]);
    let expected: Vec<_> = expected.collect();
    for threads in [1, 4] {
        let merged = with_threads(threads, || {
            left.merge(&right, &left.join(&right, |l, r| l.name.eq(r.name))?)
        })?;
        assert_eq!(merged.column(|c| c.1.number)?.to_vec(), expected);
        assert!(merged.filter(|c| c.0.name.ne(c.1.name))?.is_empty());
    }
    Ok(())
}
