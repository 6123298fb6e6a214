//! Inputs that cannot be derived at all, and the impls that keep their uses from adding errors.

use crate::options::{Options, Place};
use crate::types::declare_broken;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Error, parse_quote};

/// What `implement` makes of `input`, with each mistake. If it can make nothing, what `refuse` makes.
pub fn derive(
    input: &DeriveInput,
    place: Place,
    implement: fn(&DeriveInput, Options, &mut Vec<Error>) -> syn::Result<TokenStream>,
    refuse: fn(&DeriveInput, &Error) -> TokenStream,
) -> TokenStream {
    let mut mistakes = options_on_parameters(input);
    let options = Options::read(&input.attrs, place, &mut mistakes);
    let import = options.import();
    // A mistake leaves the rest usable, so that uses of the type add no errors.
    let (items, mistakes) = match implement(input, options, &mut mistakes) {
        Ok(items) => (items, mistakes),
        Err(fatal) => (refuse(input, &fatal), Vec::new()),
    };
    let mistakes = mistakes.into_iter().map(Error::into_compile_error);
    quote!(#(#mistakes)* const _: () = { #import #items };)
}

pub fn no_lifetime(input: &DeriveInput, what: &str) -> syn::Result<()> {
    let message =
        format!("{what} owns its values, so it cannot have a lifetime; for `&str`, use `String`");
    input.generics.lifetimes().next().map_or(Ok(()), |it| Err(Error::new_spanned(it, message)))
}

fn options_on_parameters(input: &DeriveInput) -> Vec<Error> {
    let (generics, mut mistakes) = (&input.generics, Vec::new());
    let types = generics.type_params().map(|param| &param.attrs);
    for attrs in types.chain(generics.const_params().map(|param| &param.attrs)) {
        Options::read(attrs, Place::PARAMETER, &mut mistakes);
    }
    mistakes
}

/// Impls of `traits`, in which `__PfBroken` is a type that is `mistake`.
fn stand_in(
    input: &DeriveInput,
    mistake: &Error,
    traits: &[(TokenStream, TokenStream)],
) -> TokenStream {
    let (ident, mut generics) = (&input.ident, input.generics.clone());
    let bound = parse_quote!(Self: ::core::marker::Send + ::core::marker::Sync + 'static);
    generics.make_where_clause().predicates.push(bound);
    let (params, args, bounds) = generics.split_for_impl();
    let impls = traits
        .iter()
        .map(|(name, items)| quote!(impl #params __pf::#name for #ident #args #bounds { #items }));
    let broken = declare_broken(&quote!(__PfBroken), mistake);
    quote!(#broken #(#impls)*)
}

pub fn schema(input: &DeriveInput, mistake: &Error) -> TokenStream {
    let schema = quote! {
        type Index = __PfBroken;
        type Root = Self;
        type Fields<__PfView: __pf::View> = __PfBroken;
        type Names = __PfBroken;
        fn handles<__PfView: __pf::View>(_: &mut __pf::Cursor<'_>) -> __PfBroken { loop {} }
        fn slots<__PfView: __pf::View>(_: __PfBroken, _: &mut __pf::Slots) {}
        fn read(_: &mut __pf::RowReader<'_>) -> __pf::Result<Self> { loop {} }
    };
    let record = quote! {
        type Batch = __PfBroken;
        type Wanted = __PfBroken;
        type Listed<__PfRest: __pf::List> = __PfBroken;
        type Over<__PfView: __pf::View, __PfBase: __pf::Copy> = __PfBroken;
        fn over<__PfView: __pf::View, __PfBase: __pf::Copy>(_: __PfBroken, _: __PfBase) -> __PfBroken { loop {} }
        fn own<__PfView: __pf::View, __PfBase: __pf::Copy>(_: __PfBroken) -> __PfBroken { loop {} }
        fn describe(_: &mut __pf::Layout) {}
        fn write(self, _: &mut __pf::RowWriter) {}
        fn stack(_: &mut __pf::BatchReader<'_>) -> __pf::Result<__PfBroken> { loop {} }
    };
    stand_in(
        input,
        mistake,
        &[(quote!(Derived), quote!()), (quote!(Schema), schema), (quote!(Record), record)],
    )
}

pub fn value(input: &DeriveInput, mistake: &Error) -> TokenStream {
    let value = quote! {
        type Stored = __PfBroken;
        fn store(self) -> __PfBroken { loop {} }
        fn restore(_: __PfBroken) -> __pf::Result<Self> { loop {} }
    };
    stand_in(
        input,
        mistake,
        &[
            (quote!(CustomValue), value),
            (
                quote!(Newtype),
                quote!(
                    type Inner = __PfBroken;
                ),
            ),
        ],
    )
}
