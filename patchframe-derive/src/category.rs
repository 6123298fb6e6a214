//! Expands `#[derive(Value)]` on an enum.

use crate::options::{Options, Place};
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::HashSet;
use syn::{DataEnum, DeriveInput, Error, Fields, LitStr};

pub fn implement(
    input: &DeriveInput,
    data: &DataEnum,
    options: &Options,
    mistakes: &mut Vec<Error>,
) -> syn::Result<TokenStream> {
    let ident = &input.ident;
    if let Some(variant) = data.variants.iter().find(|it| !matches!(it.fields, Fields::Unit)) {
        return Err(Error::new_spanned(variant, "a category's variants cannot carry data"));
    }
    if data.variants.is_empty() {
        return Err(Error::new_spanned(ident, "a category needs at least one variant"));
    }
    let (mut labels, mut aliases, mut other, mut seen) =
        (Vec::new(), Vec::new(), None, HashSet::new());
    for (variant, at) in data.variants.iter().zip(0_u32..) {
        let own = Options::read(&variant.attrs, Place::VARIANT, mistakes);
        let label = own.spelling(&variant.ident, options);
        let mut spellings =
            [label.clone()].into_iter().chain(own.aliases.iter().map(LitStr::value));
        if let Some(twice) = spellings.find(|it| !seen.insert(it.clone())) {
            mistakes.push(Error::new_spanned(
                &variant.ident,
                format!("the label `{twice}` is used twice"),
            ));
        }
        if let Some(span) = own.other.filter(|_| other.replace(at).is_some()) {
            mistakes.push(Error::new(span, "only one variant can be `other`"));
        }
        aliases.extend(own.aliases.iter().map(|alias| quote!((#alias, #at))));
        labels.push(label);
    }
    let has_codes = data.variants.iter().any(|variant| variant.discriminant.is_some());
    if let Some(span) = options.codes.filter(|_| !has_codes) {
        mistakes.push(Error::new(span, "`codes` writes discriminants, so give them: `Water = 1`"));
    }
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let (coded, positions) =
        (if has_codes { &variants[..] } else { &[] }, Vec::from_iter(0..labels.len() as u32));
    let other = other.map_or(quote!(__pf::Option::None), |at| quote!(__pf::Option::Some(#at)));
    let (writes_codes, (params, args, bounds)) =
        (options.codes.is_some(), input.generics.split_for_impl());
    Ok(quote! {
        impl #params __pf::CustomValue for #ident #args #bounds {
            type Stored = __pf::Category;
            const VARIANTS: __pf::Option<__pf::Variants> = __pf::Option::Some(__pf::Variants {
                labels: &[#(#labels),*],
                codes: &[#(Self::#coded as ::core::primitive::i64),*],
                aliases: &[#(#aliases),*],
                other: #other,
                writes_codes: #writes_codes,
            });
            fn store(self) -> __pf::Category {
                __pf::Category(match self { #(Self::#variants => #positions,)* })
            }
            fn restore(__stored: __pf::Category) -> __pf::Result<Self> {
                match __stored.0 {
                    #(#positions => __pf::Ok(Self::#variants),)*
                    _ => __pf::Err(__stored.unknown()),
                }
            }
        }
    })
}
