//! The rules that a struct's options must keep.

use crate::options::{Options, nearest};
use crate::record::{Field, Record};
use crate::types::{at, inside_option};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use std::collections::HashSet;
use syn::{Error, Ident};

/// The longest tuple that a label can be.
const INDEX_FIELDS: usize = 8;

/// Reports each broken rule, and clears the option that broke it.
pub fn mend(owner: &Ident, record: &mut Record, mistakes: &mut Vec<Error>) {
    for field in &record.skipped {
        mistakes.extend(stands_alone(field, "skip", &["default"]));
    }
    let mut columns = HashSet::new();
    for at in 0..record.fields.len() {
        let (earlier, field) = (&record.fields[..at], &record.fields[at]);
        let in_doubt = stands_alone(field, "flatten", &["index", "prefix"])
            .or_else(|| prefix_is_flattened(field))
            .or_else(|| flattened_once(field, earlier));
        let bad_index = index_is_sound(field, earlier);
        mistakes.extend(columns_are_new(field, &mut columns));
        let slices = existing_slices(owner, &field.options, record, mistakes);
        let field = &mut record.fields[at];
        field.options.slice_by = if field.is_flat() { Vec::new() } else { slices };
        field.options.prefix.take_if(|_| in_doubt.is_some());
        field.options.index.take_if(|_| bad_index.is_some());
        for mistake in in_doubt.into_iter().chain(bad_index) {
            field.mistake.get_or_insert(mistake.clone());
            mistakes.push(mistake);
        }
    }
    record.options.slice_by = existing_slices(owner, &record.options, record, mistakes);
}

fn stands_alone(field: &Field, option: &str, allowed: &[&str]) -> Option<Error> {
    let given = &field.options.given;
    given.iter().find(|it| *it == option)?;
    let other = given.iter().find(|it| *it != option && !allowed.contains(&&*it.to_string()))?;
    let advice =
        if option == "flatten" && other == "rename" { "; did you mean `prefix`?" } else { "" };
    Some(Error::new(other.span(), format!("`{option}` cannot be combined with `{other}`{advice}")))
}

fn prefix_is_flattened(field: &Field) -> Option<Error> {
    let prefix = field.options.prefix.as_ref().filter(|_| !field.is_flat())?;
    Some(Error::new(prefix.span(), "`prefix` goes with `flatten`; for one column, use `rename`"))
}

fn flattened_once(field: &Field, earlier: &[Field]) -> Option<Error> {
    // Under a prefix, whatever the struct; without one, the same struct.
    let key = |it: &Field| match it.prefix() {
        none if none.is_empty() => {
            inside_option(&it.declared).unwrap_or(&it.declared).to_token_stream().to_string()
        }
        prefix => format!("{prefix:?}"),
    };
    let span = field.options.flatten?;
    let first = earlier.iter().find(|it| it.is_flat() && key(it) == key(field))?;
    let message = format!(
        "`{}` and `{}` would have the same fields; give each its own `prefix`",
        first.name, field.name
    );
    Some(Error::new(span, message))
}

fn index_is_sound(field: &Field, earlier: &[Field]) -> Option<Error> {
    let (span, name) = (field.options.index?, &field.name);
    let others: Vec<_> = earlier.iter().filter(|it| it.options.index.is_some()).collect();
    let message = match others.first() {
        _ if inside_option(&field.declared).is_some() => {
            format!("the index `{name}` cannot be an `Option`")
        }
        _ if field.options.default.is_some() => {
            format!("the index `{name}` cannot have a `default`, which every row would share")
        }
        Some(first) if first.is_flat() || field.is_flat() => format!(
            "`{}` and `{name}` cannot both be the index, since one adopts that of a flattened struct",
            first.name
        ),
        _ if others.len() >= INDEX_FIELDS => format!("an index has at most {INDEX_FIELDS} fields"),
        _ => return None,
    };
    Some(Error::new(span, message))
}

fn columns_are_new(field: &Field, taken: &mut HashSet<String>) -> Option<Error> {
    let spellings = if field.is_flat() { Vec::new() } else { field.spellings() };
    let column = spellings.into_iter().find(|column| !taken.insert(column.clone()))?;
    Some(Error::new(field.ident.span(), format!("the column name `{column}` is used twice")))
}

fn existing_slices(
    owner: &Ident,
    options: &Options,
    record: &Record,
    mistakes: &mut Vec<Error>,
) -> Vec<Ident> {
    let mut slices = Vec::new();
    for by in &options.slice_by {
        let names = record.fields.iter().filter(|it| !it.is_flat()).map(|it| &*it.name);
        let message = match record.fields.iter().find(|it| it.ident == *by) {
            _ if slices.contains(by) => format!("`slice_by = {by}` is given twice"),
            Some(field) if !field.is_flat() => {
                slices.push(by.clone());
                continue;
            }
            Some(_) => format!("`{by}` is flattened, so it is not a `Slice`"),
            None if record.skipped.iter().any(|it| it.ident == *by) => {
                format!("`{by}` is skipped, so it cannot slice")
            }
            None => {
                let meant =
                    nearest(&by.to_string(), names).map(|it| format!("; did you mean `{it}`?"));
                format!("`{owner}` has no field `{by}` to slice by{}", meant.unwrap_or_default())
            }
        };
        mistakes.push(Error::new(by.span(), message));
    }
    slices
}

/// A constant that fails with `message` if `test` holds.
fn refuse_if(span: Span, test: TokenStream, message: &str) -> TokenStream {
    quote_spanned! {at(span)=>
        const _: () = {
            use __pf::CannotCut as _;
            if #test { ::core::panic!(#message) }
        };
    }
}

fn can_cut(slice: &Field, array: &Field, answer: &str) -> TokenStream {
    let (window, ty, answer) = (&slice.ty, &array.ty, Ident::new(answer, Span::call_site()));
    quote::quote!(__pf::CanCut::<#window, #ty>::#answer)
}

/// The rules on slices that need types. They hold for a struct with no parameters and no mistake.
pub fn slices_fit(Record { options, fields, .. }: &Record) -> TokenStream {
    let own = || fields.iter().filter(|it| !it.is_flat());
    let arrays = || own().filter(|it| it.options.uncut.is_none());
    let mut checks = TokenStream::new();
    for slice in own().filter(|it| options.slice_by.contains(&it.ident)) {
        for array in arrays() {
            let message =
                format!("`{}` can be null, so `{}` must be an `Option`", slice.name, array.name);
            checks.extend(refuse_if(
                array.ident.span(),
                can_cut(slice, array, "LOSES_NULLS"),
                &message,
            ));
        }
        let by = options.slice_by.iter().find(|by| **by == slice.ident).unwrap_or(&slice.ident);
        let cuts = arrays().map(|array| can_cut(slice, array, "CUTS"));
        let message =
            format!("`{}` is not a `Slice` along the dimensions of any array here", slice.name);
        let is_idle = quote::quote!(!(false #(|| #cuts)*));
        checks.extend(
            fields.iter().all(|it| !it.is_flat()).then(|| refuse_if(by.span(), is_idle, &message)),
        );
    }
    // A struct that declares no slicing may get it from `couple`, so only its reads can tell.
    let declares_slicing =
        fields.iter().map(|it| &it.options).chain([options]).any(|it| !it.slice_by.is_empty());
    let is_cut = |options: &Options| options.slice_by.iter().any(|by| by == "window");
    let window = own().find(|it| it.name == "window" && declares_slicing && !is_cut(options));
    for (window, array) in window.iter().flat_map(|window| arrays().map(move |it| (window, it))) {
        let message = format!(
            "`window` does not cut `{}`; give it `#[patchframe(slice_by = window)]`, or \
             `#[patchframe(uncut)]` if that is meant",
            array.name
        );
        let check = || refuse_if(array.ident.span(), can_cut(window, array, "CUTS"), &message);
        checks.extend((!is_cut(&array.options)).then(check));
    }
    checks
}
