//! Expands `#[derive(Value)]`.

use crate::names::{self, Fresh};
use crate::options::{Options, Place};
use crate::record::Record;
use crate::types::{Role, Types, placed_on};
use crate::{category, refusal};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Data, DataStruct, DeriveInput, Error, Fields, FieldsNamed};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let place = match &input.data {
        Data::Enum(_) => Place::ENUM,
        Data::Struct(DataStruct { fields: Fields::Named(_), .. }) => Place::NESTED,
        _ => Place::NEWTYPE,
    };
    Ok(refusal::derive(input, place, implement, refusal::value))
}

fn implement(
    input: &DeriveInput,
    options: Options,
    mistakes: &mut Vec<Error>,
) -> syn::Result<TokenStream> {
    refusal::no_lifetime(input, "a value")?;
    let shapes = "a value is an enum with no data, a newtype, or a struct with named fields";
    let fields = match &input.data {
        Data::Enum(data) => return category::implement(input, data, &options, mistakes),
        Data::Struct(data) => &data.fields,
        Data::Union(_) => return Err(Error::new_spanned(&input.ident, shapes)),
    };
    let holds_itself = |field: &&syn::Field| {
        let tokens: Vec<_> =
            field.ty.to_token_stream().into_iter().map(|it| it.to_string()).collect();
        let words = names::words(field.ty.to_token_stream());
        // A path may end in another type of the same name, and a reference holds only a label.
        let is_own = words.contains(&input.ident.to_string()) && !tokens.contains(&":".into());
        (words.contains("Self") || is_own) && !words.contains("Ref")
    };
    if let Some(field) = fields.iter().find(holds_itself) {
        let message = "a value cannot hold itself; give each a row, and link them with a `Ref`";
        return Err(Error::new_spanned(&field.ty, message));
    }
    match fields {
        Fields::Named(named) => nested(input, named, options, mistakes),
        Fields::Unnamed(all) if all.unnamed.len() == 1 => {
            Ok(newtype(input, &all.unnamed[0], mistakes))
        }
        _ => Err(Error::new_spanned(&input.ident, shapes)),
    }
}

fn newtype(input: &DeriveInput, field: &syn::Field, mistakes: &mut Vec<Error>) -> TokenStream {
    Options::read(&field.attrs, Place::INNER, mistakes);
    let (ident, fresh) = (&input.ident, Fresh::beside(input));
    let mut types = Types::new(input, &fresh);
    let inner = types.checked(&field.ty, Role::Wrapped);
    let stored = placed_on(&field.ty, quote!(__pf::same::<#inner>(__stored)));
    let (declarations, (params, args, bounds)) =
        (&types.declarations, types.generics.split_for_impl());
    quote! {
        #declarations
        impl #params __pf::CustomValue for #ident #args #bounds {
            type Stored = #inner;
            fn store(self) -> #inner { self.0 }
            fn restore(__stored: #inner) -> __pf::Result<Self> { __pf::Ok(Self { 0: #stored }) }
        }
        impl #params __pf::Newtype for #ident #args #bounds { type Inner = #inner; }
    }
}

fn nested(
    input: &DeriveInput,
    named: &FieldsNamed,
    options: Options,
    mistakes: &mut Vec<Error>,
) -> syn::Result<TokenStream> {
    let (ident, fresh) = (&input.ident, Fresh::beside(input));
    let mut types = Types::new(input, &fresh);
    let record = Record::read(input, named, options, Place::MEMBER, &mut types, mistakes);
    if record.fields.is_empty() {
        return Err(Error::new_spanned(
            ident,
            "a nested struct needs at least one member that is stored",
        ));
    }
    let describe = record.fields.iter().map(|field| record.describe(field));
    let (read, write) = (record.construct(), record.write());
    let (declarations, (params, args, bounds)) =
        (&types.declarations, types.generics.split_for_impl());
    Ok(quote! {
        #declarations
        impl #params __pf::Members for #ident #args #bounds {
            fn describe(__layout: &mut __pf::Layout) { #(#describe)* }
            fn write(self, __row: &mut __pf::RowWriter) { #write }
            fn read(__row: &mut __pf::RowReader<'_>) -> __pf::Result<Self> { __pf::Ok(#read) }
        }
        impl #params __pf::CustomValue for #ident #args #bounds {
            type Stored = __pf::Nested<Self>;
            fn store(self) -> Self::Stored { __pf::Nested(self) }
            fn restore(__stored: Self::Stored) -> __pf::Result<Self> { __pf::Ok(__stored.0) }
        }
    })
}
