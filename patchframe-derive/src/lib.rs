//! Derive macros for `patchframe`. Use them through that crate.

mod dimension;
mod names;

use proc_macro::TokenStream;
use syn::DeriveInput;

/// Declares an array dimension: `struct Depth(i64);`.
#[proc_macro_derive(Dimension)]
pub fn derive_dimension(input: TokenStream) -> TokenStream {
    run(input, dimension::expand)
}

type Expander = fn(&DeriveInput) -> syn::Result<proc_macro2::TokenStream>;

fn run(input: TokenStream, expand: Expander) -> TokenStream {
    syn::parse(input)
        .and_then(|input| expand(&input))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
