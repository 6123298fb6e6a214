use super::*;
use patchframe::ErrorKind;
use patchframe::array::AnyArray;
use patchframe::formats::{Npy, write_npy};
use patchframe::ndarray::{Array1, array};
use patchframe::source::InMemory;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::fs::{self, File};
use std::time::{Duration, SystemTime};

fn npy(path: PathBuf, array: impl Into<AnyArray>) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    write_npy(File::create(&path).unwrap(), &array.into()).unwrap();
    path
}

#[test]
fn tiles_are_ordered_by_their_starts() {
    let archive = Folder::counting([8..10, 0..4, 4..8]);
    let array = archive.scan();
    assert_eq!(first_channel(&array).unwrap(), Vec::from_iter(0..10));
    assert_eq!(array.info().unwrap().start_time(), Some(at_millis(0).0));
    assert_eq!(array.to_string(), "int32 10×1 (time, distance), 40 B in 3 tiles");
}

#[test]
fn starts_outrank_names_and_the_order_given() {
    let folder = Folder::of([]);
    for (early, late) in [("f9.rec", "f10.rec"), ("f10.rec", "f9.rec")] {
        let paths = [
            Recording::new(4, 4..8).write(folder.path(late)),
            Recording::new(0, 0..4).write(folder.path(early)),
        ];
        let scanned = Scan::along("time").formats(formats()).files(paths).unwrap();
        assert_eq!(first_channel(scanned.array()).unwrap(), Vec::from_iter(0..8));
    }
}

#[test]
fn files_with_no_start_are_ordered_by_the_numbers_in_their_names() {
    let folder = Folder::of([]);
    let names = ["day2/f9.npy", "day2/f10.NPY", "day2/f011.npy", "day10/f1.npy"];
    for (value, name) in (0_u8..).zip(names) {
        npy(folder.path(name), array![value]);
    }
    npy(folder.path("day2/.f0.npy"), array![99_u8]);
    fs::write(folder.path("notes.txt"), "not an array").unwrap();
    for path in [folder.path(""), folder.path("day*/f*")] {
        let scanned = Scan::along("dim_0").files([path]).unwrap();
        assert!(scanned.unreadable().is_empty());
        let cell = scanned.array().lazy::<u8, Time>().unwrap();
        assert_eq!(cell.load().unwrap(), array![0, 1, 2, 3]);
    }
    let nothing = Scan::along("dim_0").files([folder.path("*.h5")]).unwrap_err();
    assert!(nothing.to_string().contains("*.h5: no file matches"), "{nothing}");
}

#[test]
fn a_read_opens_only_the_tiles_that_it_touches() {
    let archive = Folder::counting([0..4, 4..8, 8..12]);
    let cell = archive.scan().lazy::<i32, Fibre>().unwrap();
    archive.source.source().take_opened();
    let middle = cell.slice(Time(4)..Time(8)).unwrap().load().unwrap();
    assert_eq!(middle, array![[4], [5], [6], [7]]);
    assert_eq!(archive.source.source().take_opened(), archive.paths[1..2]);

    let stepped = Slice::new(Time(2)..Time(11)).unwrap().step(Time(3)).unwrap();
    assert_eq!(cell.slice(stepped).unwrap().load().unwrap(), array![[2], [5], [8]]);
}

#[test]
fn a_step_passes_over_a_tile_and_a_gap() {
    let archive = Folder::counting([0..2, 2..4, 6..9]);
    let cell = archive.scan().lazy::<i32, Fibre>().unwrap();
    fs::remove_file(&archive.paths[1]).unwrap();
    let stepped = Slice::new(Time(1)..).unwrap().step(Time(6)).unwrap();
    assert_eq!(cell.slice(stepped).unwrap().load().unwrap(), array![[1], [7]]);
}

#[test]
fn drift_is_measured_from_the_first_tile_of_a_run() {
    let starting = |starts: &[i64]| {
        let tile = |&start_millis| Recording { start_millis, ..Recording::new(0, 0..100) };
        gaps(&Folder::of(starts.iter().map(tile)).scan())
    };
    assert_eq!(starting(&[0, 1003, 2006]), [(200, 201)]);
    assert_eq!(starting(&[0, 1004, 1996]), []);
    // Exactly half a sample ends the run, though the nearest sample is the next one.
    assert_eq!(starting(&[0, 1005]), [(100, 100)]);
}

#[test]
fn a_gap_is_listed_and_reads_only_with_a_fill() {
    let archive = Folder::counting([0..4, 6..10]);
    let array = archive.scan();
    assert_eq!((gaps(&array), array.tile_count()), (vec![(4, 6)], 2));
    let across = array.lazy::<i32, Fibre>().unwrap().slice(Time(3)..Time(7)).unwrap();
    let error = across.load().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfBounds);
    assert!(error.to_string().contains("time=4..6"), "{error}");
    assert_eq!(across.fill(-1).load().unwrap(), array![[3], [-1], [-1], [6]]);
    assert_eq!(part(&array.fill(-1), 3..7).unwrap(), [3, -1, -1, 6]);
}

#[test]
fn an_overlap_names_both_files_unless_one_is_kept() {
    let archive = Folder::of([Recording::new(2, [2; 3]), Recording::new(0, [1; 3])]);
    let error = archive.scan_with(Scan::along("time")).unwrap_err().to_string();
    assert!(error.contains("f0.rec") && error.contains("f1.rec"), "{error}");
    for (overlap, kept) in [(Overlap::First, [1, 1, 1, 2, 2]), (Overlap::Last, [1, 1, 2, 2, 2])] {
        let array = archive.scan_with(Scan::along("time").overlap(overlap)).unwrap();
        assert_eq!(first_channel(&array).unwrap(), kept);
        assert_eq!(array.info().unwrap().overlaps()[0].samples(), 2..3);
    }
}

#[test]
fn a_file_listed_twice_is_an_error_however_it_is_spelt() {
    let mut archive = Folder::counting([0..4, 4..8]);
    fs::create_dir(archive.path("below")).unwrap();
    archive.paths.push(archive.path("below/../f1.rec"));
    let error = archive.scan_with(Scan::along("time").overlap(Overlap::First)).unwrap_err();
    assert!(error.to_string().ends_with("f1.rec: it is listed twice"), "{error}");
}

#[test]
fn tiles_that_disagree_are_refused_by_name() {
    let second = || Recording::new(4, 0..4);
    let odd = [
        (Recording { channels: 9, ..second() }, "it is 4×9, but must be 4×1"),
        (Recording { rate: 200.0, ..second() }, "rate along `time` is 200"),
    ];
    for (recording, cause) in odd {
        let archive = Folder::of([Recording::new(0, 0..4), recording]);
        let error = archive.scan_with(Scan::along("time")).unwrap_err();
        assert_eq!(error.file(), Some(&*archive.paths[1]));
        assert!(error.message().contains(cause) && error.message().contains("f0.rec"), "{error}");
    }
    let folder = Folder::of([]);
    let paths =
        [npy(folder.path("a.npy"), array![1_i16]), npy(folder.path("b.npy"), array![1_f32])];
    let error = Scan::along("dim_0").files(paths).unwrap_err().to_string();
    assert!(["b.npy", "int16", "float32"].iter().all(|word| error.contains(word)), "{error}");
}

#[test]
fn declared_tiles_are_not_opened_until_read_and_are_then_checked() {
    let folder = Folder::of([]);
    let paths = [
        npy(folder.path("z.npy"), array![1_i16, 2]),
        npy(folder.path("long.npy"), array![3_i16, 4, 5]),
        npy(folder.path("float.npy"), array![5_f32, 6.0]),
        folder.path("absent.npy"),
    ];
    let info = ItemInfo::<Time>::new(2).rate(2, Seconds).unwrap();
    let source = Handle::new(Npy::<i16, Time>::default()).unwrap();
    let tiles = paths.iter().map(|path| (path.clone(), info.clone()));
    let cell = Scan::along("time").known(&source, tiles).unwrap().lazy::<i16, Time>().unwrap();
    let second = |n: f64| cell.slice(Seconds(n)..Seconds(n + 1.0)).unwrap().load();
    assert_eq!(second(0.0).unwrap(), array![1, 2]);
    for (n, path) in (1..).zip(&paths[1..]) {
        assert_eq!(second(n.into()).unwrap_err().file(), Some(&**path));
    }
}

#[test]
fn a_header_that_disagrees_is_caught_on_reading_even_if_size_and_time_are_the_same() {
    let second = || Recording::new(4, 4..8);
    let odd = [
        (Recording { channels: 9, ..second() }, "it is 4×9, but must be 4×1"),
        (Recording { rate: 200.0, ..second() }, "rate along `time` is 200"),
        (Recording::new(5, 4..8), "it starts at"),
    ];
    for (recording, cause) in odd {
        let archive = Folder::counting([0..4, 4..8]);
        let (array, path) = (archive.scan(), &archive.paths[1]);
        let scanned = fs::metadata(path).unwrap().modified().unwrap();
        recording.write(path.clone());
        File::options().write(true).open(path).unwrap().set_modified(scanned).unwrap();
        let error = part(&array, 4..8).unwrap_err();
        assert_eq!(error.file(), Some(&**path));
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn a_changed_file_fails_alone_whether_or_not_it_was_read_before() {
    type Change = fn(&Path);
    let changes: [Change; 3] = [
        |path| fs::remove_file(path).unwrap(),
        |path| drop(Recording::new(4, 40..44).write(path.into())),
        |path| {
            let later = SystemTime::now() + Duration::from_secs(5);
            File::options().write(true).open(path).unwrap().set_modified(later).unwrap();
        },
    ];
    for (change, read_before) in changes.iter().flat_map(|change| [(change, false), (change, true)])
    {
        let archive = Folder::counting([0..4, 4..8]);
        let array = archive.scan();
        if read_before {
            assert_eq!(part(&array, 5..7).unwrap(), [5, 6]);
        }
        change(&archive.paths[1]);
        assert_eq!(part(&array, 0..4).unwrap(), [0, 1, 2, 3]);
        assert_eq!(part(&array, 5..7).unwrap_err().file(), Some(&*archive.paths[1]));
        assert_eq!(array.verify().unwrap().len(), 1);
    }
}

#[test]
fn an_unreadable_file_is_listed_and_leaves_a_gap() {
    let archive = Folder::counting([0..4, 4..8, 8..12]);
    fs::write(&archive.paths[1], "cut short").unwrap();
    let scanned = Scan::along("time").formats(formats()).files([archive.path("")]).unwrap();
    assert_eq!(scanned.unreadable()[0].file(), Some(&*archive.paths[1]));
    assert_eq!(gaps(scanned.array()), [(4, 8)]);

    let paths = ["1.npy", "2.npy", "3.npy"].map(|name| npy(archive.path(name), array![1_u8, 2]));
    fs::write(&paths[1], "cut short").unwrap();
    let scanned = Scan::along("dim_0").files(&paths).unwrap();
    assert_eq!((scanned.unreadable().len(), gaps(scanned.array())), (1, vec![(2, 2)]));
    assert_eq!(Scan::along("dim_0").files(&paths[1..2]).unwrap_err().file(), Some(&*paths[1]));
}

#[test]
fn adding_to_an_archive_opens_only_the_new_files() {
    let mut archive = Folder::counting([4..8, 12..16, 0..4, 8..12]);
    let later = archive.paths.split_off(2);
    archive.scan().save(archive.path("saved")).unwrap();
    let old = TileArray::open_with(archive.path("saved"), &formats()).unwrap();
    archive.paths.extend(later.clone());
    archive.source.source().take_opened();

    let grown = archive.scan_with(Scan::along("time").adding_to(&old)).unwrap();
    let mut opened = archive.source.source().take_opened();
    opened.sort();
    assert_eq!(opened, later);
    assert_eq!((first_channel(&grown).unwrap(), gaps(&grown)), (Vec::from_iter(0..16), vec![]));

    let view = old.flip("time").unwrap();
    assert!(archive.scan_with(Scan::along("time").adding_to(&view)).is_err());
    assert!(archive.scan_with(Scan::along("distance").adding_to(&old)).is_err());
}

#[test]
fn more_tiles_read_than_stay_open() {
    let count = patchframe::limits::OPEN_TILES as u64 + 50;
    let files = (0..count).fold(InMemory::<u64, Time>::new(), |files, n| files.with(array![n]));
    let source = Handle::new(files).unwrap();
    let array = Scan::along("time").items(&source, 0..count).unwrap().into_array();
    let start = array.slice(..Time(100)).unwrap();
    assert_eq!(array.load().unwrap(), Array1::from_iter(0..count).into());
    assert_eq!(start.load().unwrap(), Array1::from_iter(0..100_u64).into());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn overlaps_and_gaps_settle_as_painting_the_tiles_in_turn_does(
        mut tiles in prop::collection::vec((0..30_usize, 0..9_usize), 1..8),
        last: bool,
    ) {
        tiles.push((0, 1));
        let mut files = InMemory::<i8, Time>::new();
        for (number, &(start, len)) in (0..).zip(&tiles) {
            let info = ItemInfo::new(len).rate(100, Seconds)?.origin(at_millis(start as i64 * 10))?;
            files = files.with_info(Array1::from_iter((0..len as i8).map(|n| number * 10 + n)), info)?;
        }
        let scan = Scan::along("time").overlap(if last { Overlap::Last } else { Overlap::First });
        let array = scan.items(&Handle::new(files)?, 0..tiles.len() as u64)?.into_array();

        let mut order: Vec<_> = (0..).zip(tiles).filter(|(_, tile)| tile.1 > 0).collect();
        order.sort_by_key(|(_, tile)| tile.0);
        if !last {
            order.reverse();
        }
        let end = order.iter().map(|(_, (start, len))| start + len).max().unwrap();
        let (mut painted, mut coats) = (Array1::from_elem(end, -1_i8), vec![0; end]);
        for (number, (start, len)) in order {
            for n in 0..len {
                painted[start + n] = number * 10 + n as i8;
                coats[start + n] += 1;
            }
        }
        prop_assert_eq!(array.fill(-1).load()?, painted.into());
        let info = array.info()?;
        for (listed, wanted) in [(info.gaps(), 0..1), (info.overlaps(), 2..99)] {
            let listed: Vec<_> = listed.iter().flat_map(|it| it.samples()).collect();
            prop_assert_eq!(listed, Vec::from_iter((0..end).filter(|&n| wanted.contains(&coats[n]))));
        }
    }
}
