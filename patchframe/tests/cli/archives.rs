//! `scan`, and the other commands on what it writes.

use crate::Shell;
use patchframe::formats::{Npy, write_npy};
use patchframe::ndarray::{Array1, array};
use patchframe::prelude::*;
use patchframe::source::{Handle, ItemInfo};
use patchframe::tiles::Scan;
use serde_json::json;
use std::fs::{self, File};

/// A folder `parts` whose files count from 0 to 11 in fours, scanned into `a.tiles`.
fn scanned() -> Shell {
    let shell = Shell::new();
    fs::create_dir(shell.path("parts")).unwrap();
    (0..3).for_each(|number| write_part(&shell, number));
    let printed = shell.succeed("scan parts --along dim_0 --out a.tiles");
    assert!(printed.contains("int16 12 (dim_0), 24 B in 3 tiles"), "{printed}");
    shell
}

fn write_part(shell: &Shell, number: i16) {
    let file = File::create(shell.path(&format!("parts/f{}.npy", number + 8))).unwrap();
    write_npy(file, &Array1::from_iter(4 * number..4 * number + 4).into()).unwrap();
}

fn read(shell: &Shell, arguments: &str) -> Array1<i16> {
    shell.succeed(&format!("read {arguments} --out out.npy"));
    Npy::<i16, Time>::open(shell.path("out.npy")).unwrap().load().unwrap()
}

#[test]
fn a_scanned_folder_is_inspected_and_read_as_one_array() {
    let shell = scanned();
    let root = shell.path("parts").canonicalize().unwrap();
    let wanted = json!({
        "format": "tiles", "dims": ["dim_0"], "shape": [12], "dtype": "int16",
        "gaps": [], "overlaps": [], "tiles": 3, "volume": 24, "root": root,
    });
    assert_eq!(shell.json("inspect a.tiles --json"), wanted);
    assert_eq!(read(&shell, "a.tiles --slice dim_0=2:11:3"), array![2, 5, 8]);
    shell.fail("inspect a.tiles --variable data", 1, "takes no others");
}

#[test]
fn scans_that_add_at_once_keep_each_others_files() {
    let shell = &scanned();
    (3..9).for_each(|number| write_part(shell, number));
    std::thread::scope(|scope| {
        for number in 11..17 {
            let line = format!("scan parts/f{number}.npy --along dim_0 --out a.tiles --add");
            scope.spawn(move || shell.succeed(&line));
        }
    });
    assert_eq!(shell.json("inspect a.tiles --json")["tiles"], 9);
}

#[test]
fn a_gap_is_listed_and_read_only_with_a_fill() {
    let shell = scanned();
    let tile = |(name, start)| {
        let info = ItemInfo::new(4).rate(1, Seconds).unwrap().origin(Seconds(start)).unwrap();
        (shell.path(name), info)
    };
    let tiles = [("parts/f8.npy", 0.0), ("parts/f9.npy", 6.0)].map(tile);
    let files = Handle::new(Npy::<i16, Time>::default()).unwrap();
    Scan::along("time").known(&files, tiles).unwrap().save(shell.path("b.tiles")).unwrap();
    let gaps = json!([{ "dim": "time", "start": 4, "end": 6 }]);
    assert_eq!(shell.json("inspect b.tiles --json")["gaps"], gaps);
    shell.fail("read b.tiles --slice time=3:7 --out out.npy", 1, "time=4..6");
    assert_eq!(read(&shell, "b.tiles --slice time=3:7 --fill -1"), array![3, -1, -1, 4]);
}

#[test]
fn a_scan_adds_new_files_and_reports_unreadable_ones() {
    let shell = scanned();
    write_part(&shell, 3);
    fs::write(shell.path("parts/f12.npy"), "cut short").unwrap();
    let outcome = shell.run("scan parts/f1[12].npy --along dim_0 --out a.tiles --add");
    assert!(outcome.stderr.contains("f12.npy") && outcome.stdout.contains("unreadable  1"));
    assert_eq!(read(&shell, "a.tiles"), Array1::from_iter(0..16));
}

#[test]
fn a_failed_scan_harms_no_file() {
    let shell = scanned();
    shell.fail("scan parts --along time --out a.tiles", 1, "there is no dimension `time`");
    shell.fail("scan parts parts/f9.npy --along dim_0 --out a.tiles", 1, "listed twice");
    shell.fail("scan parts --along dim_0 --out parts/f8.npy", 1, "will not be replaced");
    assert_eq!(read(&shell, "a.tiles"), Array1::from_iter(0..12));
}

#[test]
fn an_archive_follows_its_files_and_notices_a_change() {
    let shell = scanned();
    assert!(shell.succeed("verify a.tiles").contains("3 files"));
    fs::rename(shell.path("parts"), shell.path("moved")).unwrap();
    shell.fail("read a.tiles --out out.npy", 1, "f8.npy");
    shell.fail("relocate a.tiles --root .", 1, "f8.npy");
    shell.succeed("relocate a.tiles --root moved");
    assert_eq!(read(&shell, "a.tiles"), Array1::from_iter(0..12));

    fs::write(shell.path("moved/f9.npy"), "rewritten").unwrap();
    let outcome = shell.run("verify a.tiles");
    assert_eq!((outcome.status, outcome.stdout.lines().count()), (Some(1), 1));
    assert!(outcome.stdout.contains("f9.npy") && outcome.stderr.contains("1 of 3 files"));
}
