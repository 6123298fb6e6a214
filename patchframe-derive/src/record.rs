//! Reads a struct with named fields: a schema, or a nested value.

use crate::options::{Options, Place};
use crate::types::{Role, Types, at, demand, inside_option, placed_on};
use crate::validate;
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Attribute, DeriveInput, Error, FieldsNamed, Ident, LitStr, Type, Visibility};

pub struct Field {
    pub vis: Visibility,
    pub docs: Vec<Attribute>,
    pub ident: Ident,
    pub name: String,
    /// As it is declared.
    pub declared: Type,
    /// As generated code spells it. For a flattened struct, without its `Option`.
    pub ty: TokenStream,
    /// The column's name in files.
    pub column: String,
    pub options: Options,
    /// A mistake that leaves in doubt what the field is.
    pub mistake: Option<Error>,
}

pub struct Record {
    pub options: Options,
    /// Those that are stored.
    pub fields: Vec<Field>,
    pub skipped: Vec<Field>,
}

impl Field {
    fn read(
        source: &syn::Field,
        this: &TokenStream,
        outer: &Options,
        place: Place,
        mistakes: &mut Vec<Error>,
    ) -> Self {
        let (ident, before) = (source.ident.as_ref().expect("fields are named"), mistakes.len());
        let options = Options::read(&source.attrs, place, mistakes);
        let declared = syn::parse2(resolve_self(source.ty.to_token_stream(), this));
        Self {
            vis: source.vis.clone(),
            docs: source.attrs.iter().filter(|attr| attr.path().is_ident("doc")).cloned().collect(),
            ident: ident.clone(),
            name: ident.unraw().to_string(),
            declared: declared.unwrap_or_else(|_| source.ty.clone()),
            ty: TokenStream::new(),
            column: options.spelling(ident, outer),
            options,
            mistake: mistakes.get(before).cloned(),
        }
    }

    /// Its name, where generated code declares a field of its own.
    pub fn quiet_ident(&self) -> Ident {
        let mut ident = self.ident.clone();
        ident.set_span(at(ident.span()));
        ident
    }

    pub fn is_flat(&self) -> bool {
        self.options.flatten.is_some()
    }

    /// Whether it is flattened under `Option`.
    pub fn is_optional(&self) -> bool {
        self.is_flat() && inside_option(&self.declared).is_some()
    }

    pub fn prefix(&self) -> String {
        self.options.prefix.as_ref().map(LitStr::value).unwrap_or_default()
    }

    /// Its name in files, and then its aliases.
    pub fn spellings(&self) -> Vec<String> {
        [self.column.clone()]
            .into_iter()
            .chain(self.options.aliases.iter().map(LitStr::value))
            .collect()
    }
}

impl Record {
    /// Each mistake joins `mistakes`, and leaves the rest usable.
    pub fn read(
        input: &DeriveInput,
        named: &FieldsNamed,
        options: Options,
        place: Place,
        types: &mut Types<'_>,
        mistakes: &mut Vec<Error>,
    ) -> Self {
        let (ident, (_, args, _)) = (&input.ident, input.generics.split_for_impl());
        let this = quote!(#ident #args);
        let read = |field| Field::read(field, &this, &options, place, mistakes);
        let (skipped, fields) =
            named.named.iter().map(read).partition(|it| it.options.skip.is_some());
        let mut record = Self { options, fields, skipped };
        validate::mend(ident, &mut record, mistakes);
        for field in &mut record.fields {
            let (declared, options) = (&field.declared, &field.options);
            let (ty, role) = match (options.flatten, options.index) {
                (Some(_), _) => (inside_option(declared).unwrap_or(declared), Role::Flattened),
                (_, Some(_)) => (declared, Role::Index),
                _ if place == Place::MEMBER => (declared, Role::Member),
                _ => (declared, Role::Field),
            };
            field.ty = match &field.mistake {
                Some(mistake) => types.broken(mistake),
                None => types.checked(ty, role),
            };
        }
        record.require_defaults(types);
        record
    }

    fn require_defaults(&self, types: &mut Types<'_>) {
        for Field { declared, options, .. } in &self.skipped {
            types.require(declared, quote!(::core::marker::Send + ::core::marker::Sync));
            if matches!(
                (&options.default, &self.options.default),
                (Some((_, None)), _) | (None, None)
            ) {
                types.require(declared, quote!(__pf::Default));
            }
        }
        for Field { declared, options, .. } in &self.fields {
            match options.default {
                Some((_, None)) => {
                    types.require(declared, quote!(__pf::Default + __pf::Defaultable))
                }
                Some(_) => types.require(declared, quote!(__pf::Defaultable)),
                None => {}
            }
        }
        if matches!(self.options.default, Some((_, None))) {
            types.require_of_self(quote!(__pf::Default));
        }
    }

    /// The default of a field: its own, or else the struct's.
    fn default_of(&self, Field { ident, declared, options, .. }: &Field) -> Option<TokenStream> {
        Some(match (&options.default, &self.options.default) {
            (Some((_, Some(function))), _) => quote!(#function()),
            (Some((_, None)), _) => quote!(<#declared as __pf::Default>::default()),
            (None, Some((span, function))) => {
                let usual = quote_spanned!(at(*span)=> <Self as __pf::Default>::default);
                let function = function.as_ref().map_or(usual, ToTokens::to_token_stream);
                quote_spanned!(at(*span)=> __pf::same::<Self>(#function()).#ident)
            }
            (None, None) => return None,
        })
    }

    /// Tells `__layout` of a field that is not flattened.
    pub fn describe(&self, field: &Field) -> TokenStream {
        let (Field { name, ty, options, .. }, spellings) = (field, field.spellings());
        let default =
            self.default_of(field).filter(|_| options.index.is_none() && field.mistake.is_none());
        let default = default.map(|value| {
            let fits = options
                .default
                .as_ref()
                .map(|_| demand(quote!(default), ty, quote!(__pf::Defaultable), None));
            quote!(#fits __layout.default_to::<#ty>(#value);)
        });
        quote!(__layout.column::<#ty>(#name, &[#(#spellings),*]); #default)
    }

    /// The struct, from `__row`.
    pub fn construct(&self) -> TokenStream {
        let stored = self.fields.iter().map(|field @ Field { ident, ty, declared, .. }| {
            let value = match field.is_flat() {
                true if field.is_optional() => quote!(__row.take_optional::<#ty>()?),
                true => quote!(<#ty as __pf::Schema>::read(__row)?),
                false => quote!(__row.take::<#ty>()?),
            };
            let value = placed_on(declared, value);
            quote!(#ident: #value)
        });
        let skipped =
            self.skipped.iter().map(|field @ Field { ident, declared, mistake, .. }| {
                let usual = || quote!(<#declared as __pf::Default>::default());
                let value = mistake.as_ref().map(Error::to_compile_error);
                let value = value.or_else(|| self.default_of(field)).unwrap_or_else(usual);
                quote!(#ident: #value)
            });
        quote!(Self { #(#stored,)* #(#skipped,)* })
    }

    /// Writes `self` to `__row`.
    pub fn write(&self) -> TokenStream {
        let write = |field @ Field { ident, ty, .. }: &Field| match field.is_flat() {
            true if field.is_optional() => quote!(__row.put_optional::<#ty>(self.#ident);),
            true => quote!(<#ty as __pf::Record>::write(self.#ident, __row);),
            false => quote!(__row.put::<#ty>(self.#ident);),
        };
        self.fields.iter().map(write).collect()
    }
}

/// Spells out `Self`, which would mean something else inside the generated structs.
pub fn resolve_self(tokens: TokenStream, this: &TokenStream) -> TokenStream {
    let resolve = |token| match token {
        TokenTree::Ident(ident) if ident == "Self" => this.clone(),
        TokenTree::Group(group) => {
            let mut inner = Group::new(group.delimiter(), resolve_self(group.stream(), this));
            inner.set_span(group.span());
            inner.into_token_stream()
        }
        other => other.into_token_stream(),
    };
    tokens.into_iter().map(resolve).collect()
}
