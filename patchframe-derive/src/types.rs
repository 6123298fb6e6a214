//! Field types, as the generated code spells them.

use crate::names::{self, Fresh};
use proc_macro2::{Delimiter, Group, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use std::collections::HashMap;
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, GenericArgument, Generics, Ident, PathArguments, Type, parse_quote};

/// What a type is used as, which sets the bound that it must meet.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Field,
    Index,
    Flattened,
    Member,
    Wrapped,
}

/// Declares each type once, behind its check. The library's `schema/guards.rs` says why.
pub struct Types<'a> {
    fresh: &'a Fresh,
    owner: &'a Ident,
    aliases: HashMap<(String, Role), Ident>,
    pub declarations: TokenStream,
    /// The input's, with a bound for each type that has a parameter in it.
    pub generics: Generics,
}

/// `span`, as a place in generated code, at which no lint fires.
pub fn at(span: Span) -> Span {
    Span::call_site().located_at(span)
}

impl<'a> Types<'a> {
    pub fn new(input: &'a DeriveInput, fresh: &'a Fresh) -> Self {
        let mut generics = input.generics.clone();
        for param in generics.type_params_mut() {
            param.attrs.retain(|attr| !attr.path().is_ident("patchframe"));
        }
        let (aliases, declarations) = Default::default();
        let mut types = Self { fresh, owner: &input.ident, aliases, declarations, generics };
        for param in input.generics.type_params() {
            let ident = &param.ident;
            types.generics.make_where_clause().predicates.push(parse_quote!(#ident: 'static));
        }
        types
    }

    pub fn is_generic(&self, tokens: &impl ToTokens) -> bool {
        let types = self.generics.type_params().map(|param| &param.ident);
        let mut params = types.chain(self.generics.const_params().map(|param| &param.ident));
        let words = names::words(tokens.to_token_stream());
        params.any(|param| words.contains(&param.to_string()))
    }

    /// Asks for `ty: bound` if either has a parameter in it. A type that holds the struct itself is
    /// left to the struct's own bounds, since the proof would go round in a circle.
    pub fn require(&mut self, ty: &impl ToTokens, bound: TokenStream) {
        let is_circular = names::words(ty.to_token_stream()).contains(&self.owner.to_string());
        if (self.is_generic(ty) || self.is_generic(&bound)) && !is_circular {
            self.generics.make_where_clause().predicates.push(parse_quote!(#ty: #bound));
        }
    }

    pub fn require_of_self(&mut self, bound: TokenStream) {
        let (owner, (_, args, _)) = (self.owner, self.generics.split_for_impl());
        let predicate = parse_quote!(#owner #args: #bound);
        if !self.generics.params.is_empty() {
            self.generics.make_where_clause().predicates.push(predicate);
        }
    }

    pub fn checked(&mut self, ty: &Type, role: Role) -> TokenStream {
        let (check, bound) = match role {
            Role::Field => (quote!(column), quote!(Value)),
            Role::Index => (quote!(index), quote!(Key)),
            Role::Flattened => (quote!(flatten), quote!(Record)),
            Role::Member => (quote!(member), quote!(Member)),
            Role::Wrapped => (quote!(newtype), quote!(Wrappable)),
        };
        if self.is_generic(ty) {
            self.require(ty, quote!(__pf::#bound));
            return ty.to_token_stream();
        }
        let (number, fresh) = (self.aliases.len(), self.fresh);
        let name = |stem: &str| fresh.ident(&format!("{stem}{number}"));
        let alias =
            self.aliases.entry((ty.to_token_stream().to_string(), role)).or_insert_with(|| {
                let (alias, stand_in, pass, passed) =
                    (name("Type"), name("StandIn"), name("Pass"), name("CHECK"));
                // rustc may blame these two words for a malformed type.
                let (keyword, end) =
                    (quote_spanned!(ty.span()=> type), Ident::new("Out", end_of(ty)));
                let out = quote_spanned!(end_of(ty)=> #keyword #end = #ty;);
                self.declarations.extend(quote! {
                    const #passed: ::core::primitive::usize = {
                        const fn #check<T: __pf::#bound>() -> ::core::primitive::usize { 0 }
                        #check::<#ty>()
                    };
                    trait #pass { type Out; }
                    impl #pass for [(); 0] { #out }
                    #[doc(hidden)]
                    pub enum #stand_in {}
                    impl<__PfType> __pf::StandIn for #stand_in
                    where
                        [(); #passed]: #pass<Out = __PfType>,
                    {
                        type For = __PfType;
                    }
                    type #alias = <#stand_in as __pf::StandIn>::For;
                });
                alias
            });
        Ident::new(&alias.to_string(), at(ty.span())).into_token_stream()
    }

    /// A type that rustc says nothing of, but for `mistake`, which it shows once however often it
    /// is given.
    pub fn broken(&mut self, mistake: &Error) -> TokenStream {
        let alias = self.fresh.ident(&format!("Type{}", self.aliases.len()));
        self.aliases.insert((format!("broken {alias}"), Role::Field), alias.clone());
        self.declarations.extend(declare_broken(&alias, mistake));
        alias.into_token_stream()
    }
}

/// Declares `alias` as the type of [`Types::broken`]. In a type's own place, the error would be `()`.
pub fn declare_broken(alias: &impl ToTokens, mistake: &Error) -> TokenStream {
    let error = mistake.to_compile_error();
    quote!(type #alias = <[(); { #error }] as __pf::StandIn>::For;)
}

/// Asks for a bound through a function of the user's own crate, which is what an error then names.
pub fn demand(
    function: TokenStream,
    ty: &impl ToTokens,
    bound: TokenStream,
    other: Option<&TokenStream>,
) -> TokenStream {
    let (param, other) = (other.iter().map(|_| quote!(W)), other.iter());
    quote!({
        fn #function<T: #bound #(, #param)*>() {}
        #function::<#ty #(, #other)*>();
    })
}

fn end_of(ty: &Type) -> Span {
    ty.to_token_stream().into_iter().last().map_or_else(Span::call_site, |last| last.span())
}

/// `value`, as an expression that lies exactly on `ty`. rustc checks a field's declared type again
/// where the field is filled, and in this place it shows no second error for one that is malformed.
pub fn placed_on(ty: &Type, value: TokenStream) -> TokenStream {
    let mut value = Group::new(Delimiter::Parenthesis, value);
    let end = end_of(ty);
    value.set_span(end);
    let (module, same) = (quote_spanned!(ty.span()=> __pf::), Ident::new("same", end));
    quote!(#module #same #value)
}

/// The `T` of a type that is written `Option<T>`.
pub fn inside_option(ty: &Type) -> Option<&Type> {
    match ty {
        Type::Group(group) => inside_option(&group.elem),
        Type::Path(ty) => {
            let last = ty.path.segments.last().filter(|last| last.ident == "Option")?;
            let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
            let GenericArgument::Type(inner) = arguments.args.first()? else { return None };
            Some(inner)
        }
        _ => None,
    }
}
