//! Derive macros for `patchframe`. Use them through that crate.

mod dimension;
mod export;
mod named_batch;
mod names;
mod record;
mod schema;
mod validate;
mod value;

use proc_macro::TokenStream;
use syn::DeriveInput;

/// Makes a struct with named fields the row type of a dataset.
///
/// Field options, written inside `#[patchframe(..)]`:
/// - `index`: this field identifies the row.
/// - `flatten`: splice in another schema's fields; with `index`, adopt its index too.
/// - `slice_by = field`: this array is always seen through that slice.
/// - `uncut`: the windows of the row are not meant to cut this array.
/// - `rename = "name"`: the column's name in files.
#[proc_macro_derive(Schema, attributes(patchframe))]
pub fn derive_schema(input: TokenStream) -> TokenStream {
    run(input, schema::expand)
}

/// Makes a fieldless enum (a category) or a newtype usable as a field.
///
/// `#[patchframe(rename = "label")]` on a variant sets its spelling in files.
#[proc_macro_derive(Value, attributes(patchframe))]
pub fn derive_value(input: TokenStream) -> TokenStream {
    run(input, value::expand)
}

/// Declares an array dimension: `struct Depth(i64);`.
#[proc_macro_derive(Dimension)]
pub fn derive_dimension(input: TokenStream) -> TokenStream {
    run(input, dimension::expand)
}

#[proc_macro_derive(NamedBatch)]
pub fn derive_named_batch(input: TokenStream) -> TokenStream {
    run(input, named_batch::derive)
}

#[doc(hidden)]
#[proc_macro]
pub fn describe_batch(input: TokenStream) -> TokenStream {
    named_batch::describe(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro_attribute]
pub fn export(options: TokenStream, function: TokenStream) -> TokenStream {
    export::expand(options.into(), function.into()).into()
}

type Expander = fn(&DeriveInput) -> syn::Result<proc_macro2::TokenStream>;

fn run(input: TokenStream, expand: Expander) -> TokenStream {
    syn::parse(input)
        .and_then(|input| expand(&input))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
