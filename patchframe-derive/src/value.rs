//! Expands `#[derive(Value)]`.

use proc_macro2::TokenStream;
use quote::quote;
use std::collections::HashSet;
use syn::ext::IdentExt;
use syn::{Data, DataEnum, DataStruct, DeriveInput, Error, Fields, Ident, LitStr, Variant};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let ident = &input.ident;
    let body = match &input.data {
        Data::Enum(data) => category(ident, data)?,
        Data::Struct(DataStruct { fields: Fields::Unnamed(fields), .. })
            if fields.unnamed.len() == 1 =>
        {
            let inner = &fields.unnamed[0].ty;
            quote! {
                type Stored = #inner;
                fn store(self) -> #inner { self.0 }
                fn restore(stored: #inner) -> ::patchframe::Result<Self> {
                    ::core::result::Result::Ok(Self(stored))
                }
            }
        }
        _ => {
            let message = "a value is a fieldless enum or a newtype; for a row, derive `Schema`";
            return Err(Error::new_spanned(ident, message));
        }
    };
    let (params, args, bounds) = input.generics.split_for_impl();
    Ok(quote!(impl #params ::patchframe::schema::CustomValue for #ident #args #bounds { #body }))
}

fn category(ident: &Ident, data: &DataEnum) -> syn::Result<TokenStream> {
    let labels = data.variants.iter().map(label).collect::<syn::Result<Vec<_>>>()?;
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    if variants.is_empty() {
        return Err(Error::new_spanned(ident, "a category needs at least one variant"));
    }
    let mut seen = HashSet::new();
    if let Some((variant, label)) = variants.iter().zip(&labels).find(|(_, l)| !seen.insert(*l)) {
        return Err(Error::new_spanned(variant, format!("two variants are labelled `{label}`")));
    }
    let codes: Vec<_> = (0..variants.len() as u32).collect();
    Ok(quote! {
        type Stored = ::patchframe::__private::Category;
        const LABELS: &'static [&'static str] = &[#(#labels),*];
        fn store(self) -> ::patchframe::__private::Category {
            ::patchframe::__private::Category(match self { #(Self::#variants => #codes,)* })
        }
        fn restore(stored: ::patchframe::__private::Category) -> ::patchframe::Result<Self> {
            match stored.0 {
                #(#codes => ::core::result::Result::Ok(Self::#variants),)*
                _ => ::core::result::Result::Err(stored.unknown()),
            }
        }
    })
}

fn label(variant: &Variant) -> syn::Result<String> {
    if !variant.fields.is_empty() {
        return Err(Error::new_spanned(variant, "a category's variants cannot carry data"));
    }
    let mut label = variant.ident.unraw().to_string();
    for attr in variant.attrs.iter().filter(|attr| attr.path().is_ident("patchframe")) {
        attr.parse_nested_meta(|meta| {
            if !meta.path.is_ident("rename") {
                return Err(meta.error("unknown option; expected `rename`"));
            }
            label = meta.value()?.parse::<LitStr>()?.value();
            Ok(())
        })?;
    }
    Ok(label)
}
