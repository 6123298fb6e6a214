//! The types by which rustc matches one schema's fields against another's.

use crate::names::{self, Fresh};
use crate::record::Field;
use proc_macro2::TokenStream;
use quote::quote;

/// How many fields of `T` a bound `Contains<T>` says something of.
const LISTED: usize = 16;
/// The longest tuple of wanted fields.
const TUPLE: usize = 8;

const NOTE: &str = "fields match by name; the optional side of an outer join is `Option`; \
                    `on_collision(..)` settles a name on both sides; `extend` adds only new names";

pub struct Matching {
    pub markers: TokenStream,
    pub names: TokenStream,
    pub wanted: TokenStream,
    /// It ends in `__PfRest`.
    pub listed: TokenStream,
}

impl Matching {
    pub fn of(fields: &[Field], fresh: &Fresh) -> syn::Result<Self> {
        let (mut markers, mut leaves, mut wanted) = (TokenStream::new(), Vec::new(), Vec::new());
        let (spliced, named): (Vec<_>, Vec<_>) =
            fields.iter().partition(|it| it.is_flat() && it.prefix().is_empty());
        for field @ Field { ty, .. } in named {
            let (name, ty) = match field.is_flat() {
                true if field.is_optional() => {
                    (field.prefix() + "*", quote!(__pf::Option<__pf::Prefixed<#ty>>))
                }
                true => (field.prefix() + "*", quote!(__pf::Prefixed<#ty>)),
                false => (field.name.clone(), ty.clone()),
            };
            let marker = fresh.ident(&format!("Field_{}", field.name));
            markers.extend(declare(&marker, &fresh.ident(&format!("Check_{}", field.name)), &name));
            leaves.push((name, quote!(__pf::Leaf<#marker, #ty>)));
            wanted.push(quote!(fn(#marker) -> #ty));
        }
        let (mut names, mut listed) = (names::trie(&Vec::from_iter(&leaves), 0)?, quote!(__PfRest));
        for Field { ty, .. } in spliced.iter().rev().filter(|it| !it.is_optional()) {
            listed = quote!(<#ty as __pf::Record>::Listed<#listed>);
        }
        for field in wanted.iter().take(LISTED).rev() {
            listed = quote!((#field, #listed));
        }
        for field @ Field { ty, .. } in spliced {
            let (has, wants) =
                (quote!(<#ty as __pf::Schema>::Names), quote!(<#ty as __pf::Record>::Wanted));
            let (has, wants) = match field.is_optional() {
                true => (quote!(__pf::Nulled<#has>), quote!(__pf::Option<#wants>)),
                false => (has, wants),
            };
            names = quote!(__pf::Both<#names, #has>);
            wanted.push(wants);
        }
        Ok(Self { markers, names, wanted: tuples(wanted), listed })
    }
}

/// A trait for each field, so that an error can spell the field's name.
fn declare(marker: &syn::Ident, check: &syn::Ident, name: &str) -> TokenStream {
    let (key, name) = (names::key(name), name.replace(['{', '}'], "?"));
    let message = format!("field `{name}` is `{{Self}}` in `{{S}}`, but must be `{{Want}}`");
    quote! {
        #[doc(hidden)]
        pub enum #marker {}
        impl __pf::Name for #marker { type Key = #key; }
        #[diagnostic::on_unimplemented(message = #message, label = "checked here", note = #NOTE)]
        trait #check<S, Want> {}
        #[diagnostic::do_not_recommend]
        impl<S: __pf::HasField<#marker, Want>, Have, Want> #check<S, Want> for Have {}
        impl<S, Have: #check<S, Want>, Want> __pf::Demand<S, Have, Want> for #marker {}
    }
}

/// A tree, since rustc follows only so many links.
fn tuples(mut types: Vec<TokenStream>) -> TokenStream {
    while types.len() > 1 {
        let tuple = |some: &[TokenStream]| {
            if let [only] = some { only.clone() } else { quote!((#(#some),*)) }
        };
        types = types.chunks(TUPLE).map(tuple).collect();
    }
    types.into_iter().collect()
}
