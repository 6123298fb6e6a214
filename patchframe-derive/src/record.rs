//! Reads the struct under `#[derive(Schema)]`.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Data, DataStruct, DeriveInput, Error, Fields, Ident, LitStr, Type, Visibility};

pub struct Field {
    pub vis: Visibility,
    pub ident: Ident,
    pub ty: Type,
    /// The column's name in files.
    pub column: String,
    pub index: bool,
    pub flatten: bool,
    pub slice_by: Option<Ident>,
    pub uncut: bool,
}

/// A mistake in one field joins `mistakes` and leaves the rest usable.
pub fn fields(input: &DeriveInput, mistakes: &mut Vec<Error>) -> syn::Result<Vec<Field>> {
    let refuse = |message| Err(Error::new_spanned(&input.ident, message));
    let named = match &input.data {
        Data::Struct(DataStruct { fields: Fields::Named(fields), .. }) => &fields.named,
        Data::Enum(_) => {
            return refuse("a schema is a struct; to store an enum in a column, derive `Value`");
        }
        _ => return refuse("a schema needs named fields, because they name its columns"),
    };
    if named.is_empty() {
        return refuse("a schema needs at least one field");
    }
    if input.generics.lifetimes().next().is_some() {
        return refuse("a schema owns its values, so it cannot have a lifetime");
    }
    let (ident, (_, args, _)) = (&input.ident, input.generics.split_for_impl());
    let this = quote!(#ident #args);
    named.iter().map(|field| parse(field, &this, mistakes)).collect()
}

/// Spells out `Self`, which would mean something else inside the generated structs.
fn resolve_self(tokens: TokenStream, this: &TokenStream) -> TokenStream {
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

fn parse(source: &syn::Field, this: &TokenStream, mistakes: &mut Vec<Error>) -> syn::Result<Field> {
    let ident = source.ident.clone().expect("fields are named");
    let mut field = Field {
        vis: source.vis.clone(),
        ty: syn::parse2(resolve_self(source.ty.to_token_stream(), this))?,
        column: ident.unraw().to_string(),
        ident,
        index: false,
        flatten: false,
        slice_by: None,
        uncut: false,
    };
    for attr in source.attrs.iter().filter(|attr| attr.path().is_ident("patchframe")) {
        let parsed = attr.parse_nested_meta(|meta| {
            match meta.path.get_ident().map(Ident::to_string).as_deref() {
                Some("index") => field.index = true,
                Some("flatten") => field.flatten = true,
                Some("slice_by") => field.slice_by = Some(meta.value()?.parse()?),
                Some("uncut") => field.uncut = true,
                Some("rename") => field.column = meta.value()?.parse::<LitStr>()?.value(),
                _ => {
                    return Err(meta.error(
                        "unknown option; expected `index`, `flatten`, `slice_by`, `uncut` or `rename`",
                    ));
                }
            }
            Ok(())
        });
        mistakes.extend(parsed.err());
    }
    Ok(field)
}
