//! Expands `#[python::export]`. The function stays as it is, and a description of it is registered.

use crate::types;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Expr, FnArg, ItemFn, Lit, Meta, Pat, Type};

pub fn expand(options: TokenStream, function: TokenStream) -> TokenStream {
    let described = describe(options, function.clone()).unwrap_or_else(Error::into_compile_error);
    quote!(#[cfg_attr(test, allow(dead_code))] #function #described)
}

fn describe(options: TokenStream, function: TokenStream) -> syn::Result<TokenStream> {
    if !options.is_empty() {
        return Err(Error::new_spanned(options, "`export` takes no options"));
    }
    let ItemFn { attrs, sig, .. } = syn::parse2(function)?;
    if let Some(param) = sig.generics.params.first() {
        let message = "Python cannot choose a generic parameter; name the type";
        return Err(Error::new_spanned(param, message));
    }
    if let Some(keyword) = sig.asyncness {
        return Err(Error::new_spanned(keyword, "an exported function cannot be `async`"));
    }
    let parameters = sig.inputs.iter().map(Parameter::of).collect::<syn::Result<Vec<_>>>()?;
    let locals: Vec<_> = (0..parameters.len()).map(|at| format_ident!("__argument{at}")).collect();
    let names = parameters.iter().map(|parameter| &parameter.name);
    let forms = parameters.iter().map(|Parameter { owned, span, .. }| {
        quote_spanned!(*span=> <#owned as __bridges::FromPython>::form)
    });
    let taken = parameters.iter().map(|Parameter { owned, span, .. }| {
        quote_spanned!(*span=> <#owned as __bridges::FromPython>::take)
    });
    let borrows = parameters.iter().map(|parameter| &parameter.borrow);
    let absent = parameters.iter().map(|_| quote!(__bridges::never()));
    let (ident, name, doc) = (&sig.ident, sig.ident.unraw().to_string(), documentation(&attrs));
    // The type is inferred, so that the function may return an `impl PythonBatch`.
    let output = types::at(sig.output.span());
    let returns = quote_spanned!(output=> __bridges::form_of(|| #ident(#(#absent),*)));
    let result = quote_spanned!(output=>
        __bridges::Returned::finish(#ident(#(#borrows #locals),*))
    );
    // A test program has no Python to link to.
    Ok(quote! {
        #[cfg(not(test))]
        const _: () = {
            use ::patchframe::__private::bridges as __bridges;
            __bridges::inventory::submit!(__bridges::Export {
                name: #name,
                doc: #doc,
                parameters: &[#((#names, #forms)),*],
                returns: || #returns,
                bind: |__arguments| {
                    #(let #locals = __arguments.next(#taken)?;)*
                    ::core::result::Result::Ok(::std::boxed::Box::new(move || #result))
                },
            });
        };
    })
}

struct Parameter {
    name: String,
    span: Span,
    /// The type that is made of Python's value.
    owned: TokenStream,
    /// `&`, if the function only borrows that.
    borrow: TokenStream,
}

impl Parameter {
    fn of(argument: &FnArg) -> syn::Result<Self> {
        let FnArg::Typed(typed) = argument else {
            return Err(Error::new_spanned(argument, "only a free function can be exported"));
        };
        let Pat::Ident(pattern) = &*typed.pat else {
            return Err(Error::new_spanned(&typed.pat, "Python needs a name for this parameter"));
        };
        let (name, span) = (pattern.ident.unraw().to_string(), typed.ty.span());
        let (owned, borrow) = match &*typed.ty {
            Type::Reference(reference) if reference.mutability.is_some() => {
                let message = "Python would not see a change to this; take it by value";
                return Err(Error::new_spanned(reference, message));
            }
            Type::Reference(reference) => {
                let target = &reference.elem;
                (quote_spanned!(span=> <#target as ::std::borrow::ToOwned>::Owned), quote!(&))
            }
            Type::ImplTrait(ty) => {
                let message = "Python cannot choose this type; name one, such as `&Path`";
                return Err(Error::new_spanned(ty, message));
            }
            ty => (quote!(#ty), quote!()),
        };
        Ok(Self { name, span, owned, borrow })
    }
}

fn documentation(attrs: &[syn::Attribute]) -> String {
    let lines = attrs.iter().filter_map(|attr| match &attr.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
            _ => None,
        },
        _ => None,
    });
    Vec::from_iter(lines.map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned())).join("\n")
}
