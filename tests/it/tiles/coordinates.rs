use super::*;
use patchframe::ErrorKind;
use patchframe::ndarray::{Array1, array};
use patchframe::source::InMemory;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn between(array: &TileArray, millis: Range<i64>) -> Result<Vec<i32>> {
    first_channel(&array.slice(at_millis(millis.start)..at_millis(millis.end))?)
}

#[test]
fn timestamps_and_metres_select_from_an_archive_and_its_views() {
    let wide =
        |tile: Range<i32>| Recording { channels: 5, ..Recording::new(tile.start.into(), tile) };
    let archive = Folder::of([wide(0..4), wide(6..12)]);
    let array = archive.scan();
    let bounds = (at_millis(70)..at_millis(90), Metres(12.0)..Metres(16.0));
    let wanted = array![[107, 207], [108, 208]];
    assert_eq!(array.slice(bounds.clone()).unwrap().load().unwrap(), wanted.clone().into());

    let view = array.slice((Time(6).., Distance(1)..)).unwrap();
    assert_eq!(view.lazy::<i32, Fibre>().unwrap().slice(bounds).unwrap().load().unwrap(), wanted);
    let metres: Vec<_> = view.tie_points(Metres).unwrap().iter().collect();
    assert_eq!(metres, [(0, Metres(12.0)), (3, Metres(18.0))]);

    let halved = array.slice(Slice::new(Time(6)..).unwrap().step(Time(2)).unwrap()).unwrap();
    assert_eq!(halved.info().unwrap().sample_rate().unwrap().to_f64(), 50.0);
    assert_eq!(between(&halved, 80..120).unwrap(), [8, 10]);
}

#[test]
fn joining_across_a_hole_keeps_every_sample_at_its_own_time() {
    let archive = Folder::counting([0..4, 4..8, 8..12]);
    let array = archive.scan().delete("time", 3..6).unwrap();
    let info = array.info().unwrap();
    assert_eq!((info.start_time(), info.sample_rate().unwrap().to_f64()), (None, 100.0));
    assert_eq!(gaps(&array), [(3, 3)]);
    assert_eq!(array.tie_points(Utc).unwrap().at(3), Some(at_millis(60)));
    assert_eq!(between(&array, 10..90).unwrap(), [1, 2, 6, 7, 8]);
    assert_eq!(between(&array, 40..120).unwrap(), [6, 7, 8, 9, 10, 11]);
    assert_eq!(between(&array, 40..130).unwrap_err().kind(), ErrorKind::OutOfBounds);

    let one_short = archive.scan().delete("time", 3..4).unwrap();
    assert_eq!((one_short.info().unwrap().start_time(), gaps(&one_short)), (None, vec![(3, 3)]));
}

#[test]
fn sorting_puts_tiles_back_in_order_and_restores_the_clock() {
    let archive = Folder::counting([0..4, 6..9, 9..12, 15..18]);
    let array = archive.scan().fill(-1);
    let views = [array.roll("time", 5), array.roll("time", 17), array.flip("time")];
    for view in views.map(Result::unwrap) {
        assert!(between(&view, 0..30).unwrap_err().message().contains("sort_by"));
        let sorted = view.sort_by(Utc).unwrap();
        assert_eq!(sorted.shape(), array.shape());
        let recorded =
            |array| Vec::from_iter(first_channel(array).unwrap().into_iter().filter(|&x| x >= 0));
        assert_eq!(recorded(&sorted), recorded(&array));
        assert_eq!(between(&sorted, 70..110).unwrap(), [7, 8, 9, 10]);
    }
    for view in [array.roll("time", 8), array.flip("time")] {
        assert_eq!(view.unwrap().sort_by(Utc).unwrap().info().unwrap(), array.info().unwrap());
    }
}

#[test]
fn tiles_side_by_side_must_agree_on_their_time() {
    let (a, b) = (Folder::counting([0..2, 2..4]), Folder::counting([7..8, 8..11]));
    let stack = |one: &TileArray, other: &TileArray| TileArray::stack("site", 0, [one, other]);
    let (a, b) = (a.scan(), b.scan());
    assert_eq!(stack(&a, &a).unwrap().tie_points(Utc).unwrap().at(3), Some(at_millis(30)));
    crate::support::fails(
        stack(&a, &b),
        ErrorKind::Conflict,
        &["array 0", "array 1", "f0.rec", "`time`"],
    );

    let [a, b] = [a, b].map(|array| array.roll("time", 1).unwrap());
    assert_eq!(stack(&a, &a).unwrap().tie_points(Utc).unwrap().at(0), Some(at_millis(30)));
    crate::support::fails(stack(&a, &b), ErrorKind::Conflict, &["f1.rec", "time=0"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn simplifying_keeps_every_dropped_point_near_and_moves_none(
        jitters in prop::collection::vec(-3..4_i64, 1..40),
        tolerance_millis in 0..8_i64,
    ) {
        let (mut files, mut drift) = (InMemory::<u8, Time>::new(), 0);
        for (number, jitter) in (0..).zip(&jitters) {
            drift += jitter;
            let info = ItemInfo::new(10).rate(100, Seconds)?.origin(at_millis(number * 100 + drift))?;
            files = files.with_info(Array1::zeros(10), info)?;
        }
        let scan = Scan::along("time").overlap(Overlap::First);
        let ties = scan.items(&Handle::new(files)?, 0..jitters.len() as u64)?.array().tie_points(Utc)?;
        let fewer = ties.simplify(tolerance_millis as f64 / 1000.0)?;
        for (index, Utc(was)) in ties.iter() {
            let miss = fewer.at(index).unwrap().0.unix_nanos() - was.unix_nanos();
            prop_assert!(miss.abs() <= tolerance_millis * 1_000_000);
        }
        prop_assert!(fewer.iter().all(|point| ties.iter().any(|old| old == point)));
        prop_assert_eq!(ties.simplify(1.0)?.len(), 2);
    }
}
