//! Choosing among the arrays of a container.

use crate::error::{Error, Result, bail, error};

/// The name of a container's array, if it has just one.
pub fn only_variable(mut names: Vec<String>) -> Result<String> {
    match names.len() {
        0 => bail!(Format, "the file holds no array of numbers"),
        1 => Ok(names.remove(0)),
        n => bail!(
            InvalidArgument,
            "the file holds {n} arrays; choose a `variable`: {}",
            list(&names)
        ),
    }
}

pub fn no_such_variable(wanted: &str, names: &[String]) -> Error {
    error!(InvalidArgument, "there is no array {wanted:?}; the file has {}", list(names))
}

fn list(names: &[String]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| format!("{name:?}")).collect();
    match names.len() {
        0 => "none".into(),
        1..=SHOWN => shown.join(", "),
        all => format!("{} and {} more", shown.join(", "), all - SHOWN),
    }
}
