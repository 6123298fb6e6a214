use super::*;
use patchframe::ErrorKind;
use patchframe::formats::Npy;
use patchframe::ndarray::{Array1, array};
use patchframe::source::Reach;
use std::fs;

#[test]
fn a_saved_archive_reopens_without_opening_a_file() {
    let archive = Folder::counting([0..4, 6..10]);
    let array = archive.scan();
    array.save(archive.path("saved")).unwrap();
    assert!(
        TileArray::is_archive(archive.path("saved")) && !TileArray::is_archive(&archive.paths[0])
    );

    let source = Recordings::default();
    let known = Formats::new().with(source.clone(), &["rec"]).unwrap();
    let reopened = TileArray::open_with(archive.path("saved"), &known).unwrap();
    assert_eq!(reopened.info().unwrap(), array.info().unwrap());
    assert!(source.take_opened().is_empty());
    assert_eq!(part(&reopened, 7..9).unwrap(), [7, 8]);
    assert_eq!(source.take_opened(), archive.paths[1..]);

    let typed = TileArray::open_from::<Recordings>(archive.path("saved")).unwrap();
    assert_eq!(part(&typed, 7..9).unwrap(), [7, 8]);
    let unknown = TileArray::open(archive.path("saved")).unwrap_err();
    assert!(unknown.to_string().contains("test.recordings"), "{unknown}");
}

#[test]
fn a_view_of_two_archives_saves_only_the_files_that_it_uses() {
    let (a, b) = (Folder::counting([0..2, 2..4, 4..6]), Folder::counting([10..12, 12..14]));
    let joined = b.scan().append("time", &a.scan().flip("time").unwrap()).unwrap();
    let view = joined.slice(Time(3)..Time(7)).unwrap();
    view.save(a.path("saved")).unwrap();
    fs::remove_file(&a.paths[0]).unwrap();

    let from_file = TileArray::open_with(a.path("saved"), &formats()).unwrap();
    let from_cell = TileArray::reopen(view.erase().source(), &formats()).unwrap();
    for reopened in [from_file, from_cell] {
        assert_eq!(first_channel(&reopened).unwrap(), [13, 5, 4, 3]);
        assert_eq!((reopened.file_count().unwrap(), reopened.verify().unwrap().len()), (3, 0));
        assert_eq!(reopened.erase().source().id(), view.erase().source().id());
    }
}

#[test]
fn an_array_in_memory_is_refused_and_harms_no_saved_file() {
    let archive = Folder::counting([0..2, 2..4]);
    archive.scan().save(archive.path("saved")).unwrap();
    let before = fs::read(archive.path("saved")).unwrap();
    let mixed =
        archive.scan().append("time", &TileArray::from_array(array![[9]]).unwrap()).unwrap();
    assert_eq!(mixed.save(archive.path("saved")).unwrap_err().kind(), ErrorKind::Unsaveable);
    assert_ne!(mixed.erase().source().reach(), Reach::Portable);
    assert_eq!(fs::read(archive.path("saved")).unwrap(), before);
    mixed.slice(..Time(4)).unwrap().save(archive.path("saved")).unwrap();
}

#[test]
fn a_new_root_accepts_new_times_but_not_new_sizes() {
    let archive = Folder::counting([0..4, 4..8, 8..12]);
    let array = archive.scan();
    assert_eq!(array.root().unwrap(), Some(archive.path("")));
    let copy = Folder::counting([0..4, 4..9]);
    drop(archive);

    let moved = array.with_root(copy.path("")).unwrap();
    assert_eq!(part(&moved, 0..4).unwrap(), [0, 1, 2, 3]);
    assert_eq!(part(&moved, 4..8).unwrap_err().kind(), ErrorKind::Changed);
    let faults: Vec<_> = moved.verify().unwrap().iter().map(Error::kind).collect();
    assert_eq!(faults, [ErrorKind::Changed, ErrorKind::Io]);

    // The new times are then held to.
    let file = fs::File::options().write(true).open(&copy.paths[0]).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(part(&moved, 0..4).unwrap_err().kind(), ErrorKind::Changed);
}

#[test]
fn a_damaged_manifest_is_an_error_and_never_other_data() {
    let archive = Folder::counting([0..3, 3..4, 6..11, 11..13]);
    let path = archive.path("saved");
    archive.scan().save(&path).unwrap();
    let (whole, known) = (fs::read(&path).unwrap(), formats());
    let read = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        TileArray::open_with(&path, &known).and_then(|array| first_channel(&array.fill(0)))
    };
    assert_eq!(read(&whole).unwrap(), [0, 1, 2, 3, 0, 0, 6, 7, 8, 9, 10, 11, 12]);
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 0x10;
        for bytes in [&flipped, &whole[..at]] {
            assert_eq!(read(bytes).unwrap_err().file(), Some(&*path), "at byte {at}");
        }
    }
    let newer = [&whole[..8], &[2], &whole[9..]].concat();
    assert!(read(&newer).unwrap_err().message().contains("version 2"));
}

#[test]
fn irregular_tiles_take_under_fifteen_bytes_each() {
    let (count, folder) = (10_000, Folder::of([]));
    let mut late = 0;
    let tiles = (0..count).map(|n: i64| {
        late += if n % 97 == 96 { 1000 + n * n % 50_000 } else { 0 };
        let micros = (n * 10_000 + late) * 1000 + n * n * 7919 % 400;
        let start = Timestamp::from_unix_nanos(EPOCH + micros * 1000);
        let info = ItemInfo::<Time>::new(10_000).rate(1000, Seconds).unwrap();
        (folder.path(&format!("north_{start}.npy")), info.origin(Utc(start)).unwrap())
    });
    let source = Handle::new(Npy::<i16, Time>::default()).unwrap();
    let array = Scan::along("time").known(&source, tiles).unwrap();
    array.save(folder.path("saved")).unwrap();
    assert!(fs::metadata(folder.path("saved")).unwrap().len() < 15 * count as u64);

    let reopened = TileArray::open(folder.path("saved")).unwrap();
    assert_eq!((reopened.tile_count(), gaps(&reopened).len()), (count as usize, 103));
    let (start, end) = gaps(&reopened)[50];
    let gap = reopened.slice(Time(start as i64)..Time(end as i64)).unwrap();
    assert_eq!(gap.fill(7).load().unwrap(), Array1::from_elem(end - start, 7_i16).into());
    let (_, Utc(last)) = reopened.tie_points(Utc).unwrap().iter().nth(19_998).unwrap();
    let end = reopened.slice(Time(reopened.shape()[0] as i64 - 1)..).unwrap();
    assert_eq!(end.load().unwrap_err().file(), Some(&*folder.path(&format!("north_{last}.npy"))));
}
