//! The rules that a schema's options must keep.

use crate::record::Field;
use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::ext::IdentExt;
use syn::{Error, Ident, Type};

/// Reports each broken rule, and clears the option that broke it.
pub fn mend(schema: &Ident, mut fields: Vec<Field>, mistakes: &mut Vec<Error>) -> Vec<Field> {
    for at in 0..fields.len() {
        let (earlier, field) = (&fields[..at], &fields[at]);
        let bad_index = one_index(field, earlier).or_else(|| index_is_required(field));
        let bad_slice =
            flatten_stands_alone(field).or_else(|| slice_exists(schema, field, &fields));
        mistakes.extend(column_is_unique(field, earlier));
        fields[at].index &= bad_index.is_none();
        fields[at].slice_by.take_if(|_| bad_slice.is_some());
        mistakes.extend(bad_index.into_iter().chain(bad_slice));
    }
    fields
}

fn mistake(field: &Field, message: String) -> Error {
    Error::new_spanned(&field.ident, message)
}

fn one_index(field: &Field, earlier: &[Field]) -> Option<Error> {
    let first = earlier.iter().find(|other| field.index && other.index)?;
    Some(mistake(field, format!("a schema has one index, and `{}` already is it", first.ident)))
}

fn index_is_required(field: &Field) -> Option<Error> {
    let Type::Path(ty) = &field.ty else { return None };
    let is_option = ty.path.segments.last().is_some_and(|last| last.ident == "Option");
    (field.index && is_option)
        .then(|| mistake(field, format!("the index `{}` cannot be an `Option`", field.ident)))
}

fn column_is_unique(field: &Field, earlier: &[Field]) -> Option<Error> {
    let taken = earlier.iter().any(|other| !other.flatten && other.column == field.column);
    (taken && !field.flatten)
        .then(|| mistake(field, format!("two fields use the column name `{}`", field.column)))
}

fn flatten_stands_alone(field: &Field) -> Option<Error> {
    let combined = field.slice_by.is_some() || field.uncut || field.ident.unraw() != field.column;
    (field.flatten && combined).then(|| {
        mistake(field, "`flatten` cannot be combined with `slice_by`, `uncut` or `rename`".into())
    })
}

fn slice_exists(schema: &Ident, field: &Field, all: &[Field]) -> Option<Error> {
    let by = field.slice_by.as_ref()?;
    let message = format!("`{schema}` has no field `{by}` to slice by");
    all.iter().all(|other| other.ident != *by).then(|| Error::new_spanned(by, message))
}

/// Constants that fail for each array that `window` could cut and does not. A struct that declares
/// no slicing at all may get it from `couple`, so it is checked only when its arrays are read.
pub fn window_cuts_all(fields: &[Field]) -> TokenStream {
    let window = fields.iter().find(|field| field.ident == "window" && !field.flatten);
    let Some(Field { ty: window, .. }) = window else { return TokenStream::new() };
    let declares_slicing = fields.iter().any(|field| field.slice_by.is_some());
    let is_in_doubt = |field: &&Field| {
        let is_cut = field.slice_by.as_ref().is_some_and(|by| by == "window");
        declares_slicing && !is_cut && !field.uncut && !field.flatten
    };
    let check = |Field { ident, ty, .. }: &Field| {
        let message = format!(
            "`window` does not cut `{}`; give it `#[patchframe(slice_by = window)]`, or \
             `#[patchframe(uncut)]` if that is meant",
            ident.unraw()
        );
        quote_spanned! {ident.span()=>
            const _: () = {
                #[allow(unused_imports)]
                use ::patchframe::__private::CannotCut as _;
                if ::patchframe::__private::CanCut::<#window, #ty>::CUTS {
                    ::core::panic!(#message)
                }
            };
        }
    };
    fields.iter().filter(is_in_doubt).map(check).collect()
}
