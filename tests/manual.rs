//! Compiles and runs the code in the README and the manual. `it/pages.rs` checks that every page
//! with code is listed here.

#![cfg(doctest)]

macro_rules! pages {
    ($($(#[$needs:meta])? $module:ident: $page:literal,)*) => {$(
        $(#[$needs])?
        #[doc = include_str!(concat!("../", $page))]
        mod $module {}
    )*};
}

pages! {
    readme: "README.md",
    tutorial: "docs/tutorial.md",
    concepts: "docs/concepts.md",
    #[cfg(feature = "image")]
    images: "docs/images.md",
    #[cfg(feature = "geo")]
    maps: "docs/maps.md",
    #[cfg(feature = "signal")]
    audio: "docs/audio.md",
    #[cfg(all(feature = "hdf5", feature = "signal"))]
    das: "docs/das.md",
    steps: "docs/steps.md",
    #[cfg(feature = "signal")]
    signals: "docs/signals.md",
    transforms: "docs/transforms.md",
    sources: "docs/sources.md",
    operators: "docs/operators.md",
    formats: "docs/formats.md",
    #[cfg(feature = "query")]
    queries: "docs/queries.md",
    #[cfg(feature = "cluster")]
    scale: "docs/scale.md",

    #[cfg(feature = "image")]
    augmentation: "docs/reference/augmentation.md",
    #[cfg(all(feature = "cloud", feature = "parquet"))]
    cloud: "docs/reference/cloud.md",
    datasets: "docs/reference/datasets.md",
    deferred: "docs/reference/deferred.md",
    expressions: "docs/reference/expressions.md",
    groups: "docs/reference/groups.md",
    inference: "docs/reference/inference.md",
    joins: "docs/reference/joins.md",
    labels: "docs/reference/labels.md",
    loader: "docs/reference/loader.md",
    recordings: "docs/reference/recordings.md",
    saving: "docs/reference/saving.md",
    tables: "docs/reference/tables.md",
    targets: "docs/reference/targets.md",
    training: "docs/reference/training.md",
}
