//! The structs that stand beside a schema: its handles, those over another schema's, and its batch.

use crate::names::Fresh;
use crate::record::{Field, Record};
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::HashSet;
use syn::ext::IdentExt;
use syn::{DeriveInput, GenericParam, Generics, Ident, parse_quote};

pub struct Companions {
    pub cols: Ident,
    pub over: Ident,
    pub batch: Ident,
    /// The field of `over` that holds the other schema's handles.
    pub base: Ident,
    /// The schema's own generic arguments.
    pub args: Vec<Ident>,
}

fn argument(param: &GenericParam) -> Ident {
    match param {
        GenericParam::Type(param) => param.ident.clone(),
        GenericParam::Const(param) => param.ident.clone(),
        GenericParam::Lifetime(param) => param.lifetime.ident.clone(),
    }
}

fn plus(generics: &Generics, param: GenericParam) -> Generics {
    let mut generics = generics.clone();
    generics.params.push(param);
    generics
}

/// The view of a flattened struct's handles.
pub fn view(field: &Field) -> TokenStream {
    if field.is_optional() { quote!(__pf::OrNull<__PfView>) } else { quote!(__PfView) }
}

fn handle(field @ Field { ty, .. }: &Field) -> TokenStream {
    let view = view(field);
    match field.is_flat() {
        true => quote!(<#ty as __pf::Schema>::Fields<#view>),
        false => quote!(<__PfView as __pf::View>::Handle<#ty>),
    }
}

fn stacked(field @ Field { ty, .. }: &Field) -> TokenStream {
    match field.is_flat() {
        true if field.is_optional() => quote!(__pf::Vec<__pf::Option<#ty>>),
        true => quote!(<#ty as __pf::Record>::Batch),
        false => quote!(<#ty as __pf::Value>::Batch),
    }
}

impl Companions {
    pub fn of(input: &DeriveInput, fresh: &Fresh) -> Self {
        let name = |suffix| fresh.ident(&format!("{}{suffix}", input.ident.unraw()));
        let args = input.generics.params.iter().map(argument).collect();
        let (cols, over, batch) = (name("Cols"), name("ColsOver"), name("Batch"));
        Self { cols, over, batch, base: fresh.ident("__base"), args }
    }

    pub fn declare(
        &self,
        input: &DeriveInput,
        record: &Record,
        generics: &Generics,
    ) -> TokenStream {
        let (Self { cols, over, batch, base, args }, DeriveInput { vis, ident, .. }) =
            (self, input);
        let (this, (params, _, bounds)) = (quote!(#ident<#(#args),*>), generics.split_for_impl());
        let cols_generics = plus(generics, parse_quote!(__PfView: __pf::View = __pf::PerRow));
        let over_generics = plus(&cols_generics, parse_quote!(__PfBase: __pf::Copy = ()));
        let base_generics = plus(generics, parse_quote!(__PfBase: __pf::Selection + __pf::Copy));
        let (base_params, _, _) = base_generics.split_for_impl();
        let (cols_params, cols_args, _) = cols_generics.split_for_impl();
        let (over_params, over_args, _) = over_generics.split_for_impl();

        let fields = |type_of: fn(&Field) -> TokenStream| -> TokenStream {
            let declare = |(at, field @ Field { vis, docs, .. }): (usize, &Field)| {
                let (ident, mut ty) = (field.quiet_ident(), type_of(field));
                if at == 0 && !args.is_empty() && !record.skipped.is_empty() {
                    ty = quote!(__pf::Mentioning<#ty, #this>);
                }
                quote!(#(#docs)* #vis #ident: #ty,)
            };
            record.fields.iter().enumerate().map(declare).collect()
        };
        let (handles, stacks) = (fields(handle), fields(stacked));
        let (mut printable, mut seen) = (generics.clone(), HashSet::new());
        for ty in record.fields.iter().map(stacked).filter(|ty| seen.insert(ty.to_string())) {
            // With a binder, a bound that is false leaves the impl out and is no error.
            printable
                .make_where_clause()
                .predicates
                .push(parse_quote!(for<'__pf> #ty: __pf::Debug));
        }
        let printable = &printable.where_clause;
        let (names, idents): (Vec<_>, Vec<_>) =
            record.fields.iter().map(|it| (&it.name, &it.ident)).unzip();
        let [cols_name, batch_name] = [cols, batch].map(Ident::to_string);

        quote! {
            /// A handle for each field.
            #vis struct #cols #cols_generics #bounds { #handles }
            /// A handle for each field, before those of another schema.
            #vis struct #over #over_generics #bounds { #handles #base: __PfBase }
            /// The values of each field in many rows, stacked.
            #vis struct #batch #generics #bounds { #stacks }
            __pf::bridges::named_batch! { #ident #vis struct #batch #generics #bounds { #stacks } }

            impl #params __pf::Debug for #batch<#(#args),*> #printable {
                fn fmt(&self, __f: &mut __pf::Formatter<'_>) -> __pf::Printed {
                    __pf::debug(__f, #batch_name, &[#((#names, &self.#idents)),*])
                }
            }
            impl #cols_params __pf::Debug for #cols #cols_args #bounds {
                fn fmt(&self, __f: &mut __pf::Formatter<'_>) -> __pf::Printed {
                    __f.debug_struct(#cols_name).finish_non_exhaustive()
                }
            }
            impl #over_params __pf::Debug for #over #over_args #bounds {
                fn fmt(&self, __f: &mut __pf::Formatter<'_>) -> __pf::Printed {
                    __f.debug_struct(#cols_name).finish_non_exhaustive()
                }
            }

            impl #cols_params __pf::Copy for #cols #cols_args #bounds {}
            impl #cols_params ::core::clone::Clone for #cols #cols_args #bounds {
                fn clone(&self) -> Self { *self }
            }
            impl #over_params __pf::Copy for #over #over_args #bounds {}
            impl #over_params ::core::clone::Clone for #over #over_args #bounds {
                fn clone(&self) -> Self { *self }
            }
            impl #over_params ::core::ops::Deref for #over #over_args #bounds {
                type Target = __PfBase;
                fn deref(&self) -> &__PfBase { &self.#base }
            }

            impl #cols_params __pf::Sealed for #cols #cols_args #bounds {}
            #[diagnostic::do_not_recommend]
            impl #cols_params __pf::Handles<__PfView> for #cols #cols_args #bounds {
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
            impl #base_params __pf::Selection for #over<#(#args,)* __pf::PerRow, __PfBase> #bounds {
                type Loaded = __pf::With<__PfBase::Loaded, #this>;
                type Batch = __pf::With<__PfBase::Batch, #batch<#(#args),*>>;
                fn slots(self, __out: &mut __pf::Vec<__pf::Slot>) {
                    __PfBase::slots(self.#base, __out);
                    __pf::list_slots::<#this>(<#this as __pf::Record>::own(self), __out)
                }
                fn load(__row: &mut __pf::RowReader<'_>) -> __pf::Result<Self::Loaded> {
                    let __base = __PfBase::load(__row)?;
                    __pf::Ok(__pf::With(__base, <#this as __pf::Schema>::read(__row)?))
                }
                fn stack(__batch: &mut __pf::BatchReader<'_>) -> __pf::Result<Self::Batch> {
                    let __base = __PfBase::stack(__batch)?;
                    __pf::Ok(__pf::With(__base, <#this as __pf::Record>::stack(__batch)?))
                }
            }
        }
    }
}

/// The handles as rustdoc shows them. Their structs have no page, since they have no public name.
pub fn docs(schema: &Ident, record: &Record) -> String {
    let row = |field: &Field| {
        let inner = crate::types::inside_option(&field.declared).filter(|_| field.is_flat());
        let ty = inner.unwrap_or(&field.declared);
        let ty = quote!(#ty).to_string().replace(' ', "").replace(',', ", ").replace(';', "; ");
        let (handle, column) = match field.is_flat() {
            true => (format!("Cols<{ty}>"), format!("{}*", field.prefix())),
            false => (format!("Expr<{ty}>"), field.column.replace(['|', '`', '\n', '\r'], " ")),
        };
        let each = if field.is_optional() { ", each an `Option`" } else { "" };
        format!("| `{}` | `{handle}`{each} | `{column}` |\n", field.name)
    };
    let shown = record.fields.iter().filter(|it| matches!(it.vis, syn::Visibility::Public(_)));
    format!(
        "A closure over these rows is given a `Cols<{schema}>`, with a handle for each field. \
         `Aggs<{schema}>` and `Batch<{schema}>` have the same fields.\n\n\
         | Field | Handle | Column in files |\n| --- | --- | --- |\n{}",
        shown.map(row).collect::<String>()
    )
}
