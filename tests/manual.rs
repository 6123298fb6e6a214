//! Compiles and runs the code in the README and the manual.

#![cfg(doctest)]

#[doc = include_str!("../README.md")]
mod readme {}

/// The pages use every format, so they need the feature that has them all.
macro_rules! pages {
    ($($module:ident: $page:literal,)*) => {$(
        #[cfg(feature = "cli")]
        #[doc = include_str!(concat!("../docs/", $page))]
        mod $module {}
    )*};
}
#[cfg(feature = "cloud")]
pages! {
    cloud: "cloud.md",
}
pages! {
    archives: "archives.md",
    command: "cli.md",
    datasets: "datasets.md",
    deferred: "deferred.md",
    expressions: "expressions.md",
    formats: "formats.md",
    groups: "groups.md",
    joins: "joins.md",
    loader: "loader.md",
    operators: "operators.md",
    plans: "plans.md",
    saving: "saving.md",
    sources: "sources.md",
    tables: "tables.md",
    training: "training.md",
}

#[cfg(feature = "query")]
#[doc = include_str!("../docs/queries.md")]
mod queries {}

#[cfg(feature = "cluster")]
#[doc = include_str!("../docs/scale.md")]
mod scale {}
