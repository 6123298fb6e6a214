//! Expands `#[derive(Schema)]`. Everything generated sits in an anonymous constant.

use crate::record::{self, Field};
use crate::{names, validate};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{DeriveInput, GenericParam, Generics, parse_quote};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let mut mistakes = Vec::new();
    let fields = record::fields(input, &mut mistakes)?;
    // Options at fault are dropped and the rest expanded, so uses of the schema add no errors.
    let fields = validate::mend(&input.ident, fields, &mut mistakes);
    let mistakes = mistakes.into_iter().map(syn::Error::into_compile_error);
    let DeriveInput { vis, ident, generics, .. } = input;
    let (params, _, bounds) = generics.split_for_impl();
    let args: Vec<_> = generics.params.iter().map(argument).collect();
    let this = quote!(#ident<#(#args),*>);
    let [cols, over, batch] = ["Cols", "ColsOver", "Batch"].map(|s| format_ident!("{ident}{s}"));

    let cols_generics = plus(generics, parse_quote!(__V: __pf::View = __pf::PerRow));
    let over_generics = plus(&cols_generics, parse_quote!(__B: ::core::marker::Copy = ()));
    let base_generics = plus(generics, parse_quote!(__B: __pf::Selection + ::core::marker::Copy));
    let (base_params, _, _) = base_generics.split_for_impl();
    let (cols_params, cols_args, _) = cols_generics.split_for_impl();
    let (over_params, over_args, _) = over_generics.split_for_impl();

    let handles: Vec<_> = fields.iter().map(handle).collect();
    let stacked: Vec<_> = fields.iter().map(stacked).collect();
    let markers = fields.iter().filter(|field| !field.flatten).map(marker);
    let names = name_trie(&fields)?;
    let index = index_type(&fields);
    let describe = fields.iter().map(describe);
    let couplings = fields.iter().filter_map(|field| coupling(field, &fields));
    let idents: Vec<_> = fields.iter().map(|field| &field.ident).collect();
    let steps: Vec<_> = fields.iter().map(Steps::of).collect();
    let step = |pick: fn(&Steps) -> &TokenStream| steps.iter().map(pick);
    let (make, list, read) = (step(|s| &s.handle), step(|s| &s.slot), step(|s| &s.read));
    let (write, stack) = (step(|s| &s.write), step(|s| &s.stack));
    let can_repeat_names = fields.iter().any(|field| field.flatten) && generics.params.is_empty();
    let unique = can_repeat_names
        .then(|| quote_spanned!(ident.span()=> __pf::names_are_unique::<#ident>();));

    let left_whole = generics.params.is_empty().then(|| validate::window_cuts_all(&fields));

    Ok(quote! {
        #(#mistakes)*
        #left_whole

        #[allow(dead_code, non_camel_case_types, missing_docs, clippy::all)]
        const _: () = {
            use ::patchframe::__private as __pf;

            mod __field {
                use ::patchframe::__private as __pf;
                #(#markers)*
            }

            #vis struct #cols #cols_generics #bounds { #(#handles,)* }
            #vis struct #over #over_generics #bounds { #(#handles,)* __base: __B }
            #vis struct #batch #generics #bounds { #(#stacked,)* }
            __pf::bridges::named_batch! { #ident #vis struct #batch #generics #bounds { #(#stacked,)* } }

            impl #cols_params ::core::marker::Copy for #cols #cols_args #bounds {}
            impl #cols_params ::core::clone::Clone for #cols #cols_args #bounds {
                fn clone(&self) -> Self { *self }
            }
            impl #over_params ::core::marker::Copy for #over #over_args #bounds {}
            impl #over_params ::core::clone::Clone for #over #over_args #bounds {
                fn clone(&self) -> Self { *self }
            }
            impl #over_params ::core::ops::Deref for #over #over_args #bounds {
                type Target = __B;
                fn deref(&self) -> &__B { &self.__base }
            }

            impl #cols_params __pf::Sealed for #cols #cols_args #bounds {}
            impl #cols_params __pf::Handles<__V> for #cols #cols_args #bounds {
                type Schema = #this;
                fn fields(self) -> Self { self }
            }
            impl #params __pf::Selection for #cols<#(#args),*> #bounds {
                type Loaded = #this;
                type Batch = #batch<#(#args),*>;
                fn slots(self, __out: &mut __pf::Vec<__pf::Slot>) {
                    __pf::list_slots::<#this>(self, __out)
                }
                fn load(__row: &mut __pf::RowReader<'_>) -> __pf::Result<#this> {
                    <#this as __pf::Schema>::read(__row)
                }
                fn stack(__batch: &mut __pf::BatchReader<'_>) -> __pf::Result<Self::Batch> {
                    <#this as __pf::Record>::stack(__batch)
                }
            }

            impl #over_params __pf::Sealed for #over #over_args #bounds {}
            impl #base_params __pf::Selection for #over<#(#args,)* __pf::PerRow, __B> #bounds {
                type Loaded = __pf::With<__B::Loaded, #this>;
                type Batch = __pf::With<__B::Batch, #batch<#(#args),*>>;
                fn slots(self, __out: &mut __pf::Vec<__pf::Slot>) {
                    __B::slots(self.__base, __out);
                    __pf::list_slots::<#this>(<#this as __pf::Record>::own(self), __out)
                }
                fn load(__row: &mut __pf::RowReader<'_>) -> __pf::Result<Self::Loaded> {
                    __pf::Ok(__pf::With(__B::load(__row)?, <#this as __pf::Schema>::read(__row)?))
                }
                fn stack(__batch: &mut __pf::BatchReader<'_>) -> __pf::Result<Self::Batch> {
                    let __base = __B::stack(__batch)?;
                    __pf::Ok(__pf::With(__base, <#this as __pf::Record>::stack(__batch)?))
                }
            }

            impl #params __pf::Derived for #this #bounds {}
            impl #params __pf::Schema for #this #bounds {
                type Index = #index;
                type Root = Self;
                type Fields<__V: __pf::View> = #cols #cols_args;
                type Names = #names;
                fn handles<__V: __pf::View>(__cursor: &mut __pf::Cursor<'_>) -> #cols #cols_args {
                    #cols { #(#idents: #make,)* }
                }
                fn slots<__V: __pf::View>(
                    __fields: #cols #cols_args,
                    __out: &mut __pf::Vec<(&'static str, __pf::Slot)>,
                ) {
                    #(#list;)*
                }
                fn read(__row: &mut __pf::RowReader<'_>) -> __pf::Result<Self> {
                    __pf::Ok(Self { #(#idents: #read?,)* })
                }
            }
            impl #params __pf::Record for #this #bounds {
                type Batch = #batch<#(#args),*>;
                type Over<__V: __pf::View, __B: ::core::marker::Copy> = #over #over_args;
                fn over<__V: __pf::View, __B: ::core::marker::Copy>(
                    __fields: #cols #cols_args,
                    __base: __B,
                ) -> #over #over_args {
                    #over { #(#idents: __fields.#idents,)* __base }
                }
                fn own<__V: __pf::View, __B: ::core::marker::Copy>(
                    __over: #over #over_args,
                ) -> #cols #cols_args {
                    #cols { #(#idents: __over.#idents,)* }
                }
                fn describe(__layout: &mut __pf::Layout) { #unique #(#describe)* #(#couplings)* }
                fn write(self, __row: &mut __pf::RowWriter) { #(#write;)* }
                fn stack(__batch: &mut __pf::BatchReader<'_>) -> __pf::Result<#batch<#(#args),*>> {
                    __pf::Ok(#batch { #(#idents: #stack?,)* })
                }
            }
        };
    })
}

/// One field's part in each method that walks all fields.
struct Steps {
    handle: TokenStream,
    slot: TokenStream,
    read: TokenStream,
    write: TokenStream,
    stack: TokenStream,
}

impl Steps {
    fn of(Field { ident, ty, flatten, .. }: &Field) -> Self {
        let name = ident.unraw().to_string();
        match flatten {
            true => Self {
                handle: quote!(<#ty as __pf::Schema>::handles::<__V>(__cursor)),
                slot: quote!(<#ty as __pf::Schema>::slots::<__V>(__fields.#ident, __out)),
                read: quote!(<#ty as __pf::Schema>::read(__row)),
                write: quote!(<#ty as __pf::Record>::write(self.#ident, __row)),
                stack: quote!(<#ty as __pf::Record>::stack(__batch)),
            },
            false => Self {
                handle: quote!(__cursor.handle::<__V, #ty>()),
                slot: quote!(__out.push((#name, __V::slot::<#ty>(__fields.#ident)))),
                read: quote!(__row.take::<#ty>()),
                write: quote!(__row.put::<#ty>(self.#ident)),
                stack: quote!(__batch.take::<#ty>()),
            },
        }
    }
}

fn argument(param: &GenericParam) -> &syn::Ident {
    match param {
        GenericParam::Type(param) => &param.ident,
        GenericParam::Const(param) => &param.ident,
        GenericParam::Lifetime(param) => &param.lifetime.ident,
    }
}

fn plus(generics: &Generics, param: GenericParam) -> Generics {
    let mut generics = generics.clone();
    generics.params.push(param);
    generics
}

fn handle(Field { vis, ident, ty, flatten, .. }: &Field) -> TokenStream {
    match flatten {
        true => quote_spanned!(ty.span()=> #vis #ident: <#ty as __pf::Schema>::Fields<__V>),
        false => quote_spanned!(ty.span()=> #vis #ident: __V::Handle<#ty>),
    }
}

fn stacked(Field { vis, ident, ty, flatten, .. }: &Field) -> TokenStream {
    match flatten {
        true => quote_spanned!(ty.span()=> #vis #ident: <#ty as __pf::Record>::Batch),
        false => quote_spanned!(ty.span()=> #vis #ident: <#ty as __pf::Value>::Batch),
    }
}

const NOTE: &str = "fields match by name; the optional side of an outer join is `Option`; \
                    `on_collision(..)` settles a name on both sides; `extend` adds only new names";

/// A trait per field, so that an error can spell the field's name.
fn marker(Field { ident, .. }: &Field) -> TokenStream {
    let name = ident.unraw();
    let (marker, check) = (format_ident!("Field_{name}"), format_ident!("Check_{name}"));
    let message = format!("field `{name}` is `{{Self}}` in `{{S}}`, but must be `{{Want}}`");
    quote! {
        pub enum #marker {}
        #[diagnostic::on_unimplemented(message = #message, label = "checked here", note = #NOTE)]
        pub trait #check<S, Want> {}
        #[diagnostic::do_not_recommend]
        impl<S, Have: __pf::Fits<Want>, Want> #check<S, Want> for Have {}
        impl<S, Have: #check<S, Want>, Want> __pf::Demand<S, Have, Want> for #marker {}
    }
}

fn name_trie(fields: &[Field]) -> syn::Result<TokenStream> {
    let (flat, own): (Vec<_>, Vec<_>) = fields.iter().partition(|field| field.flatten);
    let leaves: Vec<_> = own
        .iter()
        .map(|Field { ident, ty, .. }| {
            let name = ident.unraw().to_string();
            let (key, marker) = (names::key(&name), format_ident!("Field_{name}"));
            (name, quote!(__pf::Leaf<#key, #ty, __field::#marker>))
        })
        .collect();
    let trie = names::trie(&leaves.iter().collect::<Vec<_>>(), 0)?;
    Ok(flat.iter().fold(trie, |names, Field { ty, .. }| {
        quote_spanned!(ty.span()=> __pf::Both<#names, <#ty as __pf::Schema>::Names>)
    }))
}

fn index_type(fields: &[Field]) -> TokenStream {
    match fields.iter().find(|field| field.index) {
        Some(Field { ty, flatten: true, .. }) => quote!(<#ty as __pf::Schema>::Index),
        Some(Field { ty, .. }) => quote!(#ty),
        None => quote!(__pf::RowId),
    }
}

fn describe(Field { ident, ty, column, index, flatten, uncut, .. }: &Field) -> TokenStream {
    let name = ident.unraw().to_string();
    let uncut = uncut.then(|| quote!(__pf::declare_uncut::<#ty>(__layout);));
    match flatten {
        true => quote!(__layout.flatten::<#ty>(#index);),
        false => quote!(__layout.column::<#ty>(#name, #column, #index); #uncut),
    }
}

fn coupling(Field { ident, ty, slice_by, .. }: &Field, all: &[Field]) -> Option<TokenStream> {
    let by = all.iter().find(|other| Some(&other.ident) == slice_by.as_ref())?;
    let (name, by_name, by_ty) = (ident.unraw().to_string(), by.ident.unraw().to_string(), &by.ty);
    Some(quote!(__layout.slice_by::<#ty, #by_ty>(#name, #by_name);))
}
