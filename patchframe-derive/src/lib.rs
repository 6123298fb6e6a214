//! Derive macros for `patchframe`. Use them through that crate.

mod category;
mod dimension;
mod export;
mod handles;
mod matching;
mod named_batch;
mod names;
mod options;
mod record;
mod refusal;
mod schema;
mod types;
mod validate;
mod value;

use proc_macro::TokenStream;
use syn::DeriveInput;

#[doc = include_str!("../docs/schema.md")]
#[proc_macro_derive(Schema, attributes(patchframe))]
pub fn derive_schema(input: TokenStream) -> TokenStream {
    run(input, schema::expand)
}

#[doc = include_str!("../docs/value.md")]
#[proc_macro_derive(Value, attributes(patchframe))]
pub fn derive_value(input: TokenStream) -> TokenStream {
    run(input, value::expand)
}

#[doc = include_str!("../docs/dimension.md")]
#[proc_macro_derive(Dimension, attributes(patchframe))]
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
