//! Expands `#[derive(Schema)]`. Everything generated sits in an anonymous constant.

use crate::handles::{self, Companions};
use crate::matching::Matching;
use crate::names::Fresh;
use crate::options::{Options, Place};
use crate::record::{Field, Record};
use crate::types::{Types, demand};
use crate::{refusal, validate};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DataStruct, DeriveInput, Error, Fields, Ident};

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    Ok(refusal::derive(input, Place::SCHEMA, implement, refusal::schema))
}

fn implement(
    input: &DeriveInput,
    options: Options,
    mistakes: &mut Vec<Error>,
) -> syn::Result<TokenStream> {
    let (ident, fresh) = (&input.ident, Fresh::beside(input));
    let refuse = |message| Err(Error::new_spanned(ident, message));
    let named = match &input.data {
        Data::Struct(DataStruct { fields: Fields::Named(named), .. }) => named,
        Data::Enum(_) => {
            return refuse("a schema is a struct; to store an enum in a column, derive `Value`");
        }
        _ => return refuse("a schema needs named fields, because they name its columns"),
    };
    refusal::no_lifetime(input, "a schema")?;
    let mut types = Types::new(input, &fresh);
    let record = Record::read(input, named, options, Place::FIELD, &mut types, mistakes);
    if record.fields.is_empty() {
        return refuse("a schema needs at least one field that is stored");
    }
    let describe = describe(&record, &mut types);
    let Types { declarations, generics, .. } = types;
    let (params, _, bounds) = generics.split_for_impl();
    let companions = Companions::of(input, &fresh);
    let declared = companions.declare(input, &record, &generics);
    let Companions { cols, over, batch, base, args } = companions;
    let this = quote!(#ident<#(#args),*>);
    let (cols_type, over_type) =
        (quote!(#cols<#(#args,)* __PfView>), quote!(#over<#(#args,)* __PfView, __PfBase>));

    let Matching { markers, names, wanted, listed } = Matching::of(&record.fields, &fresh)?;
    let keys = index_fields(&record);
    let (index, shown_index) = (
        index_type(&keys, |it| it.ty.clone()),
        index_type(&keys, |it| {
            let declared = &it.declared;
            quote!(#declared)
        }),
    );
    // The labels of an index of several fields are one more column, after the struct's own.
    let key_names = keys.iter().map(|key| &key.name);
    let list_labels = (keys.len() > 1)
        .then(|| quote!(__pf::list_composite::<__PfView>(&[#(#key_names),*], __out);));
    let then_skip = |value: TokenStream, reader: TokenStream| match keys.len() {
        0 | 1 => value,
        _ => quote!({ let __value = #value; #reader.skip(); __value }),
    };
    let idents: Vec<_> = record.fields.iter().map(|field| &field.ident).collect();
    let each = |part: fn(&Field) -> TokenStream| record.fields.iter().map(part);
    let (make, list, stack) = (each(make), each(list), each(stack));
    let make = then_skip(quote!(#cols { #(#idents: #make,)* }), quote!(__cursor));
    let stack = then_skip(quote!(#batch { #(#idents: #stack?,)* }), quote!(__batch));
    let (read, write) = (then_skip(record.construct(), quote!(__row)), record.write());

    let is_checkable = args.is_empty() && mistakes.is_empty();
    let unique = (is_checkable && record.fields.iter().any(Field::is_flat))
        .then(|| demand(quote!(names_are_unique), ident, quote!(__pf::Unique), None));
    let slices_fit = is_checkable.then(|| validate::slices_fit(&record));
    let docs = handles::docs(ident, &record);

    Ok(quote! {
        #declarations #markers #declared #slices_fit

        impl #params __pf::Derived for #this #bounds {}
        #[doc = #docs]
        impl #params __pf::Schema for #this #bounds {
            #[cfg(not(doc))]
            type Index = #index;
            #[cfg(doc)]
            type Index = #shown_index;
            type Root = Self;
            type Fields<__PfView: __pf::View> = #cols_type;
            type Names = #names;
            fn handles<__PfView: __pf::View>(__cursor: &mut __pf::Cursor<'_>) -> #cols_type { #make }
            fn slots<__PfView: __pf::View>(__fields: #cols_type, __out: &mut __pf::Slots) {
                #(#list;)* #list_labels
            }
            fn read(__row: &mut __pf::RowReader<'_>) -> __pf::Result<Self> { __pf::Ok(#read) }
        }
        impl #params __pf::Record for #this #bounds {
            type Batch = #batch<#(#args),*>;
            type Wanted = #wanted;
            type Listed<__PfRest: __pf::List> = #listed;
            type Over<__PfView: __pf::View, __PfBase: __pf::Copy> = #over_type;
            fn over<__PfView: __pf::View, __PfBase: __pf::Copy>(
                __fields: #cols_type,
                __base: __PfBase,
            ) -> #over_type {
                #over { #(#idents: __fields.#idents,)* #base: __base }
            }
            fn own<__PfView: __pf::View, __PfBase: __pf::Copy>(__over: #over_type) -> #cols_type {
                #cols { #(#idents: __over.#idents,)* }
            }
            fn describe(__layout: &mut __pf::Layout) { #unique #describe }
            fn write(self, __row: &mut __pf::RowWriter) { #write }
            fn stack(__batch: &mut __pf::BatchReader<'_>) -> __pf::Result<#batch<#(#args),*>> {
                __pf::Ok(#stack)
            }
        }
    })
}

fn make(field @ Field { ty, .. }: &Field) -> TokenStream {
    let view = handles::view(field);
    match field.is_flat() {
        true => quote!(<#ty as __pf::Schema>::handles::<#view>(__cursor)),
        false => quote!(__cursor.handle::<__PfView, #ty>()),
    }
}

fn list(field @ Field { ident, name, ty, .. }: &Field) -> TokenStream {
    let (view, prefix) = (handles::view(field), field.prefix());
    match field.is_flat() {
        true => quote!(__pf::list_prefixed::<#ty, #view>(#prefix, __fields.#ident, __out)),
        false => quote!(__pf::list_field(#name, __PfView::slot::<#ty>(__fields.#ident), __out)),
    }
}

fn stack(field @ Field { ty, .. }: &Field) -> TokenStream {
    match field.is_flat() {
        true if field.is_optional() => quote!(__batch.take_optional::<#ty>()),
        true => quote!(<#ty as __pf::Record>::stack(__batch)),
        false => quote!(__batch.take::<#ty>()),
    }
}

fn index_fields(record: &Record) -> Vec<&Field> {
    record.fields.iter().filter(|field| field.options.index.is_some()).collect()
}

fn index_type(keys: &[&Field], spell: fn(&Field) -> TokenStream) -> TokenStream {
    let types: Vec<_> = keys.iter().map(|key| spell(key)).collect();
    match &types[..] {
        [] => quote!(__pf::RowId),
        [only] if keys[0].is_flat() => quote!(<#only as __pf::Schema>::Index),
        [only] => only.clone(),
        _ => quote!(__pf::Composite<(#(#types),*)>),
    }
}

/// Tells `__layout` of the fields, and then of what ties them together.
fn describe(record: &Record, types: &mut Types<'_>) -> TokenStream {
    let (mut fields, mut ties) = (TokenStream::new(), TokenStream::new());
    let slice = |by: &Ident| record.fields.iter().find(|field| field.ident == *by);
    for field @ Field { name, ty, options, .. } in &record.fields {
        let (prefix, is_optional, is_index) =
            (field.prefix(), field.is_optional(), options.index.is_some());
        fields.extend(match field.is_flat() {
            true => quote!(__layout.flatten::<#ty>(#prefix, #is_optional, #is_index);),
            false => record.describe(field),
        });
        if options.uncut.is_some() {
            types.require(ty, quote!(__pf::Value<Present: __pf::LazyValue>));
            fields.extend(quote!(__pf::declare_uncut::<#ty>(__layout);));
        }
        for Field { name: by, ty: window, .. } in options.slice_by.iter().filter_map(slice) {
            types.require(ty, quote!(__pf::SlicedBy<#window>));
            ties.extend(demand(quote!(slice_by), ty, quote!(__pf::SlicedBy<W>), Some(window)));
            ties.extend(quote!(__layout.slice_by(#name, #by);));
        }
    }
    for Field { name, .. } in record.options.slice_by.iter().filter_map(slice) {
        ties.extend(quote!(__layout.slice_all(__start, #name);));
    }
    let keys = index_fields(record).into_iter().filter(|key| !key.is_flat());
    let keys: Vec<_> = keys.map(|key| &key.name).collect();
    let index = (!keys.is_empty()).then(|| quote!(__layout.index_by(&[#(#keys),*]);));
    let start = (!record.options.slice_by.is_empty())
        .then(|| quote!(let __start = __layout.next_position();));
    quote!(#start #fields #index #ties)
}
