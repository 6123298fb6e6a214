//! Prints the public API in a file of rustdoc's JSON, one item a line.

use std::collections::HashSet;

/// Paths that tell a reader nothing.
const OMITTED: [&str; 10] = [
    "patchframe::",
    "alloc::string::",
    "alloc::vec::",
    "core::clone::",
    "core::convert::",
    "core::iter::traits::collect::",
    "core::marker::",
    "core::ops::function::",
    "core::option::",
    "std::path::",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let json = std::env::args_os().nth(1).ok_or("usage: api-listing RUSTDOC_JSON")?;
    let api = public_api::Builder::from_rustdoc_json(json)
        .omit_blanket_impls(true)
        .omit_auto_trait_impls(true)
        .omit_auto_derived_impls(true)
        .build()?;
    let (mut listed, mut trait_impls) = (HashSet::new(), HashSet::new());
    for item in api.items() {
        let line = OMITTED.iter().fold(item.to_string(), |line, path| line.replace(path, ""));
        if line.starts_with("impl") && line.contains(" for ") {
            trait_impls.insert(item.id());
        }
        // A trait lists its own methods, and a type comes with its members under each of its paths.
        let is_traits = item.parent_id().is_some_and(|parent| trait_impls.contains(&parent));
        if !(is_traits && line.starts_with("pub fn")) && listed.insert((item.id(), line.clone())) {
            println!("{line}");
        }
    }
    Ok(())
}
