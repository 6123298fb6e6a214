//! Mistakes that must not compile, and the messages that they give.
//!
//! Each module under `cases` holds a `wrong` function and its corrected twin. A line at fault ends in
//! `//~` and the error's first line. No other line may fail. `MISTAKES=overwrite` writes those again.
//!
//! rustc checks each file once, against the library that cargo has just built.

use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/mistakes");
const MARK: &str = " //~ ";
/// What would tell a user of the library's insides.
const INSIDES: [&str; 4] = ["__private", "__pf", "__Pf", "names::"];
/// These repeat a slip in two operands or fields. rustc reports each, and then the whole.
const THRICE: [&str; 2] = ["and_and_in_a_filter", "plain_struct_in_project"];
const FEATURES: [(&str, bool); 3] = [
    ("geo", cfg!(feature = "geo")),
    ("image", cfg!(feature = "image")),
    ("signal", cfg!(feature = "signal")),
];

/// The errors of one file, as rustc gives them in JSON.
fn errors(file: &Path, library: &Path) -> Vec<Value> {
    let out = tempfile::tempdir().unwrap();
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2024", "--crate-type=lib", "--emit=metadata", "--error-format=json"]);
    rustc.args(["--diagnostic-width=10000", "--cap-lints=allow", "--out-dir"]).arg(out.path());
    rustc.arg(format!("-Ldependency={}", library.parent().unwrap().display()));
    rustc.arg(format!("--extern=patchframe={}", library.display()));
    for (feature, _) in FEATURES.iter().filter(|feature| feature.1) {
        rustc.arg(format!("--cfg=feature={feature:?}"));
    }
    let text = String::from_utf8(rustc.arg(file).output().unwrap().stderr).unwrap();
    let all = text.lines().map(|line| serde_json::from_str::<Value>(line).expect(&text));
    all.filter(|it| {
        it["level"] == "error" && !it["message"].as_str().unwrap().starts_with("aborting")
    })
    .collect()
}

/// The latest build of the library that has the features which the cases need.
fn library() -> PathBuf {
    let built = env::current_exe().unwrap().parent().unwrap().read_dir().unwrap();
    let mut built: Vec<_> = built.map(|entry| entry.unwrap().path()).collect();
    built.retain(|path| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libpatchframe-") && name.ends_with(".rlib")
    });
    built.sort_by_key(|path| path.metadata().unwrap().modified().unwrap());
    let fixture = Path::new(ROOT).join("fixture.rs");
    built.into_iter().rfind(|it| errors(&fixture, it).is_empty()).expect("the fixture compiles")
}

/// The line of `file` that a span lies on, or that it was expanded from.
fn line_in(span: &Value, file: &Path) -> Option<usize> {
    match Path::new(span["file_name"].as_str()?) == file {
        true => span["line_start"].as_u64().map(|line| line as usize),
        false => line_in(&span["expansion"]["span"], file),
    }
}

/// Without the paths before names, which rustc shortens or not as other crates' names clash.
fn plain(message: &str) -> String {
    let mut text = message.lines().next().unwrap_or_default().to_owned();
    while let Some(start) = text.find("{closure@") {
        text.replace_range(start..start + text[start..].find('}').unwrap(), "{closure");
    }
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let without_module = |part: &str| match part.strip_suffix("::") {
        Some(before)
            if !before[before.trim_end_matches(is_in_name).len()..]
                .starts_with(char::is_uppercase) =>
        {
            before.trim_end_matches(is_in_name).to_owned()
                + if before.ends_with(is_in_name) { "" } else { "::" }
        }
        _ => part.to_owned(),
    };
    text.split_inclusive("::").map(without_module).collect()
}

/// Checks one file, and gives the number of its cases.
fn check(file: &Path, library: &Path, faults: &mut Vec<String>) -> usize {
    let (mut messages, name) = (BTreeMap::<_, Vec<_>>::new(), file.file_name().unwrap().display());
    for error in errors(file, library) {
        let (shown, spans) =
            (error["rendered"].as_str().unwrap(), error["spans"].as_array().unwrap());
        // Only an impl of a sealed trait is told of the seal.
        if INSIDES.iter().any(|word| shown.replace("__private::Sealed", "").contains(word)) {
            faults.push(format!("this shows the library's insides:\n{shown}"));
        }
        match spans.iter().find(|span| span["is_primary"] == true).and_then(|it| line_in(it, file))
        {
            Some(line) => {
                messages.entry(line).or_default().push(plain(error["message"].as_str().unwrap()))
            }
            None => faults.push(format!("this is on no line of {name}:\n{shown}")),
        }
    }
    let (text, mut marked) = (fs::read_to_string(file).unwrap(), String::new());
    let overwrites = env::var_os("MISTAKES").is_some_and(|it| it == "overwrite");
    let (mut cases, mut is_wrong) = (Vec::<(&str, usize)>::new(), false);
    for (line, number) in text.lines().zip(1..) {
        let (code, found) =
            (line.split(MARK).next().unwrap(), messages.remove(&number).unwrap_or_default());
        cases.extend(code.strip_prefix("mod ").map(|case| (case.trim_end_matches(" {"), 0)));
        is_wrong =
            code.starts_with("    fn wrong") || (is_wrong && !code.starts_with("    fn right"));
        let due = found.iter().fold(code.to_owned(), |line, message| line + MARK + message);
        match cases.last_mut() {
            Some(case) if is_wrong => case.1 += found.len(),
            _ => faults
                .extend(found.first().map(|it| format!("{name}:{number} should compile: {it}"))),
        }
        faults
            .extend((line != due && !overwrites).then(|| format!("{name}:{number} gives\n{due}")));
        marked += &(due + "\n");
    }
    for (case, count) in cases
        .iter()
        .filter(|case| !(1..=2 + usize::from(THRICE.contains(&case.0))).contains(&case.1))
    {
        faults.push(format!("{name}: `{case}` gives {count} errors"));
    }
    if overwrites {
        fs::write(file, marked).unwrap();
    }
    cases.len()
}

#[rustversion::attr(not(stable(1.95)), ignore = "the compiler's wording differs between releases")]
#[test]
fn mistakes_fail_to_compile_with_these_messages() {
    let (library, mut faults, mut cases) = (library(), Vec::new(), 0);
    for file in Path::new(ROOT).join("cases").read_dir().unwrap() {
        let file = file.unwrap().path();
        // A file that is named for a feature needs it.
        if FEATURES.iter().all(|&(feature, is_on)| is_on || file.file_stem().unwrap() != feature) {
            cases += check(&file, &library, &mut faults);
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert!(cases >= 150, "only {cases} cases were found");
}
