//! What `patchframe new` writes and refuses. `tests/python/test_new.py` builds and runs its projects.

use crate::Shell;
use patchframe::formats::write_png;
use patchframe::ndarray::Array3;
use std::fs::{self, File};

fn with_pictures(files: &[(&str, usize)]) -> Shell {
    let shell = Shell::new();
    for &(name, bands) in files {
        let path = shell.path("data").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        write_png(File::create(path).unwrap(), &Array3::<u8>::zeros((bands, 4, 4)).into()).unwrap();
    }
    shell
}

fn rows(shell: &Shell) -> String {
    shell.succeed("new birds --data data");
    fs::read_to_string(shell.path("birds/src/rows.rs")).unwrap()
}

#[test]
fn images_and_masks_are_fields_of_one_row() {
    let shell = with_pictures(&[("images/a.png", 3), ("gt/a.png", 1)]);
    fs::write(shell.path("data/my labels.csv"), "type,Start\nwren,0.5\n").unwrap();
    fs::write(shell.path("data/README.txt"), "Some birds\nof the garden\n").unwrap();
    let rows = rows(&shell);
    let fields =
        "pub images: Lazy<u8, (Band, Y, X)>,\n    pub gt: patchframe::Classes<u8, (Band, Y, X)>";
    assert!(rows.contains(fields), "{rows}");
    assert!(rows.contains("pub struct MyLabelsRow {") && rows.contains("pub start: f64"), "{rows}");
    assert_eq!(rows.matches("pub struct").count(), 2, "{rows}");
    assert!(fs::read_to_string(shell.path("birds/Cargo.toml")).unwrap().contains("\"image\""));
}

#[test]
fn folders_of_classes_are_not_paired() {
    let rows = rows(&with_pictures(&[("cat/1.png", 3), ("dog/1.png", 1)]));
    assert!(rows.contains("pub folder: String,\n    pub data: Lazy<u8, (Band, Y, X)>"), "{rows}");
}

#[test]
fn a_refusal_writes_and_harms_nothing() {
    let shell = Shell::new();
    fs::create_dir(shell.path("empty")).unwrap();
    shell.fail("new empty", 1, "exists already");
    shell.fail("new 2birds", 1, "lower-case letters");
    shell.fail("new lambda --python", 1, "choose another");
    shell.fail("new birds --data empty", 1, "no array or table");
    shell.fail("new birds --data absent", 1, "absent");
    shell.fail("new birds --library empty", 1, "--library");
    assert_eq!(shell.path("").read_dir().unwrap().count(), 1);
}
