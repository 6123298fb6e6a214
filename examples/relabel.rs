//! Loads labels from two files, corrects some, and writes each back to the file that it came from.

use patchframe::prelude::*;
use patchframe::store::Upsert;
use std::fs;

#[derive(Value, Clone, Copy, Debug, PartialEq)]
enum Bird {
    Wren,
    Robin,
    Unknown,
}

#[derive(Schema)]
struct Label {
    #[patchframe(index)]
    clip: String,
    bird: Bird,
    confidence: f64,
}

/// As a spreadsheet saves it, with a column that `Label` does not know.
const MEADOW: &str = "\
Meadow, spring survey
Clip;Bird;Confidence;Weather
m01;Wren;0,95;calm
m02;Robin;0,30;windy
m03;Robin;0,88;calm
";

const FOREST: &str = r#"{"clip":"f01","bird":"Wren","confidence":0.2,"recorder":"north"}
{"clip":"f02","bird":"Robin","confidence":0.9,"recorder":"south"}
"#;

fn main() -> Result {
    let folder = tempfile::tempdir()?;
    let (meadow, forest) = (folder.path().join("meadow.csv"), folder.path().join("forest.jsonl"));
    fs::write(&meadow, MEADOW)?;
    fs::write(&forest, FOREST)?;

    let labels = Label::read_table(&meadow)?.concat_rows([&Label::read_table(&forest)?])?;
    println!("{labels}\n");

    let doubtful =
        labels.filter(|c| c.confidence.lt(0.5))?.assign(|c| c.bird.set(Bird::Unknown))?;
    let missed =
        Dataset::from_rows([Label { clip: "m04".into(), bird: Bird::Wren, confidence: 0.75 }])?;
    let done = doubtful.concat_rows([&missed])?.upsert_with(Upsert::new().new_rows_to(&meadow))?;
    println!("{} labels corrected, {} added", done.changed(), done.added());

    for path in [meadow, forest] {
        print!("\n{}", fs::read_to_string(path)?);
    }
    Ok(())
}
