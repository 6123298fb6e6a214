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
    tables: "docs/tables.md",
    #[cfg(feature = "image")]
    training: "docs/training.md",
    #[cfg(all(feature = "python", feature = "signal"))]
    pytorch: "docs/pytorch.md",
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
    #[cfg(all(feature = "cloud", feature = "parquet"))]
    cloud: "docs/reference/cloud.md",
}
