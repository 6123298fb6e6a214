//! The library's modules form no cycle: each names only those before it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

/// Modules that are joined by `+` are one layer.
const ORDER: &str = "limits util error time array dims codec io source batch formats tiles \
    schema+column expr transform dataset ops deferred loader+bridge plot tables+store task query \
    cluster job geo testing python+__private guide";

pub fn files(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(folder) => folder.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|suffix| suffix == "md") => Vec::new(),
        Err(_) => vec![path.to_owned()],
    }
}

/// A file without its comments and its tests.
pub fn code(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    let lines = text.lines().take_while(|line| !line.starts_with("mod tests"));
    lines.filter(|line| !line.trim().starts_with("//")).collect::<Vec<_>>().join("\n")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The first name in the path that `text` begins with, or in each path of its group.
fn heads(text: &str) -> Vec<&str> {
    let (mut starts, mut depth) = (vec![0], 0);
    for (at, character) in text.char_indices() {
        match character {
            '{' => depth += 1,
            '}' => depth -= 1,
            ',' if depth == 1 && !text[at + 1..].trim_start().starts_with('}') => starts.push(at),
            _ => {}
        }
        if depth == 0 {
            break;
        }
    }
    starts.into_iter().filter_map(|at| words(&text[at..]).next()).collect()
}

#[test]
fn each_module_names_only_those_before_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../patchframe/src");
    let order: Vec<_> = words(ORDER).collect();
    let rank = |module: &str| {
        ORDER.split_whitespace().position(|layer| words(layer).any(|it| it == module))
    };
    let library = code(&root.join("lib.rs"));
    let mut homes: HashMap<_, _> = order.iter().map(|&module| (module, module)).collect();
    for export in library.split("pub use ").skip(1).filter_map(|rest| rest.split(';').next()) {
        if let Some(module) = words(export).next().filter(|first| rank(first).is_some()) {
            homes.extend(words(export).map(|name| (name, module)));
        }
    }

    // The one way up: a registry knows what features above it have registered.
    homes.insert("registry_of_features", "deferred");

    let mut against = Vec::new();
    for file in files(&root) {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let inside: Vec<_> =
            path.iter().filter_map(|it| it.to_str()).filter(|it| *it != "mod").collect();
        let (module, code) = (inside[0], code(&file));
        if ["bin", "lib"].contains(&module) {
            continue;
        }
        assert!(rank(module).is_some(), "`{module}` needs a place in the order");
        let from_root = format!("\nuse {}", "super::".repeat(inside.len()));
        assert!(!code.contains(&from_root), "{path:?} should say `crate::`");
        for name in code.split("crate::").skip(1).flat_map(heads) {
            let used = *homes.get(name).unwrap_or_else(|| panic!("{path:?}: where is `{name}`?"));
            if rank(used) > rank(module) {
                against.push(format!("{} uses `{used}`", path.display()));
            }
        }
    }
    assert!(against.is_empty(), "{against:#?}");
}
