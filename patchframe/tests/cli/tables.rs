//! The commands on tables and saved datasets.

use crate::Shell;
use patchframe::Time;
use patchframe::formats::{Npy, write_npy};
use patchframe::ndarray::array;
use serde_json::json;
use std::fs;

fn with_labels() -> Shell {
    let shell = Shell::new();
    let text = "Survey\nClip ID;type;2nd (s);day\n007;a;0,5;03/04/2024\n008;b;;04/04/2024\n";
    fs::write(shell.path("labels.csv"), text).unwrap();
    shell
}

#[test]
fn an_ambiguity_names_its_flag() {
    let shell = with_labels();
    shell.fail("show labels.csv", 1, "set --day-first");
    let first = json!({"Clip ID": "007", "type": "a", "2nd (s)": 0.5, "day": "2024-04-03"});
    assert_eq!(shell.json("show labels.csv --day-first true --json --rows 1"), first);
    let shown = shell.run("show labels.csv --day-first false");
    assert!(shown.stdout.contains("2024-03-04") && shown.stdout.ends_with("2 rows\n"));
    assert!(shown.stderr.contains("line 2 is taken as the header"));
}

#[test]
fn inspect_counts_rows_and_nulls() {
    let facts = with_labels().json("inspect labels.csv --day-first true --json");
    assert_eq!((&facts["format"], &facts["rows"]), (&json!("csv"), &json!(2)));
    assert_eq!(facts["columns"][2], json!({"name": "2nd (s)", "type": "f64", "nulls": 1}));
}

#[test]
fn schema_turns_any_header_into_a_field() {
    let shell = with_labels();
    let fields = r#"pub struct Label {
    #[patchframe(rename = "Clip ID")]
    pub clip_id: String,
    #[patchframe(rename = "type")]
    pub type_: String,
    #[patchframe(rename = "2nd (s)")]
    pub column_2nd_s: Option<f64>,
    pub day: patchframe::Date,
}
"#;
    assert!(shell.succeed("schema labels.csv --day-first true --name Label").ends_with(fields));
    shell.fail("schema labels.csv --name 9", 2, "type name");
}

#[test]
fn a_saved_dataset_is_shown_verified_and_relocated() -> patchframe::Result {
    let shell = Shell::new();
    fs::create_dir(shell.path("old"))?;
    write_npy(fs::File::create(shell.path("old/a.npy"))?, &array![1_u8, 2].into())?;
    Npy::<u8, Time>::discover(shell.path("old"))?.save(shell.path("set"))?;
    assert_eq!(shell.json("inspect set --json")["rows"], 1);
    shell.succeed("verify set");

    fs::rename(shell.path("old"), shell.path("new"))?;
    let broken = shell.run("verify set");
    assert!(broken.status == Some(1) && broken.stdout.contains("a.npy"));
    shell.fail("relocate set --root set", 1, "a.npy");
    shell.succeed("relocate set --root new");
    shell.succeed("verify set");
    assert_eq!(shell.json("show set --json")["data"], "uint8 2");
    Ok(())
}

#[test]
fn the_mark_before_a_formula_is_shown_only_on_request() {
    let shell = Shell::new();
    fs::write(shell.path("gains.csv"), "gain\n'-6 dB\n").unwrap();
    assert_eq!(shell.json("show gains.csv --json"), json!({"gain": "-6 dB"}));
    assert_eq!(shell.json("show gains.csv --json --raw-text true"), json!({"gain": "'-6 dB"}));
}
