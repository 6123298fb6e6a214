//! The guide: a tutorial, and a recipe for each kind of data.
//!
//! Read the first two pages and the recipe for your data. The others can wait until you need them.
//!
//! | To | Read |
//! | --- | --- |
//! | Begin | [`tutorial`], [`concepts`], [`from_python`] |
//! | Load your kind of data | [`images`], [`maps`], [`audio`], [`das`] |
//! | Read labels, and query large tables | [`tables`], [`queries`] |
//! | Compute on arrays | [`steps`], [`signals`] |
//! | Train a model | [`training`], [`pytorch`] |
//! | Look at files without writing code | [`cli`] |
//! | Add a step, a format or a verb | [`transforms`], [`sources`], [`operators`] |

#![cfg_attr(
    not(all(feature = "cloud", feature = "geo")),
    allow(rustdoc::broken_intra_doc_links, reason = "the pages link to those modules")
)]

// Each page is a symbolic link into `docs`, which `cargo package` follows. The first definition of a
// link wins, so those in `links.md` take the place of the page's own, which are paths.
macro_rules! pages {
    ($($page:ident)*) => {$(
        #[doc = include_str!("links.md")]
        #[doc = include_str!(concat!(stringify!($page), ".md"))]
        pub mod $page {}
    )*};
}

pages! {
    audio cli concepts das from_python images maps operators pytorch queries signals sources steps
    tables training transforms tutorial
}
