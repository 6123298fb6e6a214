//! Expands `#[derive(NamedBatch)]`, and the same for the batch of a schema.

use crate::types::at;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use std::collections::HashSet;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Data, DataStruct, DeriveInput, Error, Fields, Generics, Ident, parse_quote};

pub fn derive(input: &DeriveInput) -> syn::Result<TokenStream> {
    expand(&quote!(::patchframe), &input.ident, input, true)
}

/// `input` is the library's path, the schema's name, and the declaration of its batch.
pub fn describe(input: TokenStream) -> syn::Result<TokenStream> {
    let parse = |input: ParseStream| Ok((input.parse()?, input.parse()?, input.parse()?));
    let (library, name, batch): (TokenTree, Ident, DeriveInput) = parse.parse2(input)?;
    expand(&library.into_token_stream(), &name, &batch, false)
}

/// With `is_checked`, a field that is no batch is an error here, and not where the struct is used.
fn expand(
    library: &TokenStream,
    name: &Ident,
    input: &DeriveInput,
    is_checked: bool,
) -> syn::Result<TokenStream> {
    let DeriveInput { vis, ident, generics, data, .. } = input;
    let Data::Struct(DataStruct { fields: Fields::Named(fields), .. }) = data else {
        return Err(Error::new_spanned(ident, "a named batch is a struct with named fields"));
    };
    // No lint fires on a name that lies in generated code.
    let mut idents: Vec<_> = fields.named.iter().flat_map(|field| field.ident.clone()).collect();
    idents.iter_mut().for_each(|it| it.set_span(at(it.span())));
    let types: Vec<_> = fields.named.iter().map(|field| &field.ty).collect();
    let names: Vec<_> = idents.iter().map(|ident| ident.unraw().to_string()).collect();
    let visibilities = fields.named.iter().map(|field| &field.vis);
    let name = name.unraw().to_string();
    let tensors = format_ident!("__{name}Tensors");
    let (mut distinct, mut seen) = (types.clone(), HashSet::new());
    distinct.retain(|ty| seen.insert(ty.to_token_stream().to_string()));

    // rustc refuses a false bound that has no parameter, unless it has an unused lifetime.
    let deferred = quote!(for<'__unused>);
    let bounded = |prefix: Option<&TokenStream>, bound: TokenStream| -> Generics {
        let mut generics = generics.clone();
        let predicates = &mut generics.make_where_clause().predicates;
        distinct.iter().for_each(|ty| predicates.push(parse_quote!(#prefix #ty: #bound)));
        generics
    };
    let named = bounded((!is_checked).then_some(&deferred), quote!(__bridges::NamedBatch));
    let mut python = bounded(Some(&deferred), quote!(__bridges::ToPython));
    let mut on_device = bounded(None, quote!(__bridges::IntoTensors<__Device>));
    on_device.params.push(parse_quote!(__Device));
    for generics in [&mut python, &mut on_device] {
        let own = parse_quote!(#deferred Self: __bridges::NamedBatch);
        generics.make_where_clause().predicates.push(own);
    }
    let mut declared = bounded(None, quote!(__bridges::IntoTensors<__Device>));
    declared.params.iter_mut().for_each(|param| match param {
        syn::GenericParam::Type(param) => param.default = None,
        syn::GenericParam::Const(param) => param.default = None,
        syn::GenericParam::Lifetime(_) => {}
    });
    declared.params.push(parse_quote!(__Device));
    let declared_bounds = &declared.where_clause;

    let (params, args, _) = generics.split_for_impl();
    let (named_bounds, python_bounds) = (&named.where_clause, &python.where_clause);
    let (device_params, device_args, device_bounds) = on_device.split_for_impl();
    Ok(quote! {
        const _: () = {
            use #library::__private::bridges as __bridges;

            impl #params __bridges::NamedBatch for #ident #args #named_bounds {
                fn put(self, __name: &::core::primitive::str, __batch: &mut __bridges::AnyBatch) {
                    #(__batch.put_field(__name, #names, self.#idents);)*
                }
            }

            __bridges::if_python! {
                impl #params __bridges::ToPython for #ident #args #python_bounds {
                    fn form() -> __bridges::Form {
                        let __fields = [#((#names, <#types as __bridges::ToPython>::form())),*];
                        __bridges::Form::record(#name, __fields)
                    }
                    fn hand_over(self) -> __bridges::Handover {
                        __bridges::Handover::of_batch(self)
                    }
                }
            }

            __bridges::if_tensors! {
                #[doc(hidden)]
                #vis struct #tensors #declared #declared_bounds {
                    #(#visibilities #idents: <#types as __bridges::IntoTensors<__Device>>::Tensors,)*
                }

                impl #device_params __bridges::IntoTensors<__Device> for #ident #args #device_bounds {
                    type Tensors = #tensors #device_args;
                    fn take(
                        __batch: &mut __bridges::AnyBatch,
                        __device: &__Device,
                    ) -> __bridges::Result<Self::Tensors> {
                        let __tensors = #tensors {
                            #(#idents: <#types as __bridges::IntoTensors<__Device>>::take(__batch, __device)?,)*
                        };
                        // Beside a field's type that rustc has refused, this adds no error.
                        __bridges::Result::Ok((__tensors, ::core::marker::PhantomData::<(#(#distinct,)*)>).0)
                    }
                }
            }
        };
    })
}
