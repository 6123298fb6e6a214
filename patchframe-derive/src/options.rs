//! Reads `#[patchframe(..)]`. Each option is either kept or refused, and never ends the reading.

use heck::{ToKebabCase, ToLowerCamelCase, ToShoutyKebabCase, ToShoutySnakeCase};
use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Error, ExprPath, Ident, LitStr, Path, Token};

/// What an attribute stands on, with the options that it takes.
#[derive(Clone, Copy, PartialEq)]
pub struct Place(pub &'static str, &'static [&'static str]);

impl Place {
    pub const SCHEMA: Self = Self("a schema", &["rename_all", "default", "slice_by", "crate"]);
    pub const FIELD: Self = Self(
        "a field of a schema",
        &["index", "rename", "alias", "default", "skip", "flatten", "prefix", "slice_by", "uncut"],
    );
    pub const ENUM: Self = Self("an enum", &["rename_all", "codes", "crate"]);
    pub const VARIANT: Self = Self("a variant", &["rename", "alias", "other"]);
    pub const NESTED: Self = Self("a nested struct", &["rename_all", "default", "crate"]);
    pub const MEMBER: Self =
        Self("a member of a nested struct", &["rename", "alias", "default", "skip"]);
    pub const NEWTYPE: Self = Self("a newtype", &["crate"]);
    pub const DIMENSION: Self = Self("a dimension", &["rename", "alias", "crate"]);
    pub const INNER: Self = Self("the field of a newtype", &[]);
    pub const PARAMETER: Self = Self("a generic parameter", &[]);

    /// Where an option that does not suit this place may have been meant.
    fn neighbours(self) -> &'static [Self] {
        match self {
            Self::SCHEMA => &[Self::FIELD, Self::ENUM, Self::VARIANT],
            Self::ENUM => &[Self::VARIANT, Self::FIELD],
            Self::VARIANT => &[Self::ENUM, Self::FIELD],
            Self::NESTED => &[Self::MEMBER, Self::FIELD, Self::ENUM],
            Self::MEMBER => &[Self::NESTED, Self::FIELD],
            Self::FIELD => &[Self::SCHEMA, Self::VARIANT, Self::ENUM],
            _ => &[Self::FIELD, Self::SCHEMA],
        }
    }
}

type Case = fn(&str) -> String;

const CASES: [(&str, Case); 8] = [
    ("lowercase", str::to_lowercase),
    ("UPPERCASE", str::to_uppercase),
    ("PascalCase", str::to_upper_camel_case),
    ("camelCase", str::to_lower_camel_case),
    ("snake_case", str::to_snake_case),
    ("SCREAMING_SNAKE_CASE", str::to_shouty_snake_case),
    ("kebab-case", str::to_kebab_case),
    ("SCREAMING-KEBAB-CASE", str::to_shouty_kebab_case),
];

/// Each flag that is present has the span of its name.
#[derive(Default)]
pub struct Options {
    pub index: Option<Span>,
    pub flatten: Option<Span>,
    pub skip: Option<Span>,
    pub uncut: Option<Span>,
    pub other: Option<Span>,
    pub codes: Option<Span>,
    pub rename: Option<LitStr>,
    pub prefix: Option<LitStr>,
    pub aliases: Vec<LitStr>,
    pub slice_by: Vec<Ident>,
    /// With the function, unless it is `Default::default`.
    pub default: Option<(Span, Option<ExprPath>)>,
    pub rename_all: Option<Case>,
    pub library: Option<Path>,
    /// Every option that was read, in order.
    pub given: Vec<Ident>,
}

impl Options {
    pub fn read(attrs: &[Attribute], place: Place, mistakes: &mut Vec<Error>) -> Self {
        let mut options = Self::default();
        for attr in attrs.iter().filter(|attr| attr.path().is_ident("patchframe")) {
            let Some(list) = attr.meta.require_list().ok().filter(|it| !it.tokens.is_empty())
            else {
                let message = "expected options, as in `#[patchframe(rename = \"name\")]`";
                mistakes.push(Error::new_spanned(attr, message));
                continue;
            };
            let tokens: Vec<_> = list.tokens.clone().into_iter().collect();
            let is_comma =
                |it: &TokenTree| matches!(it, TokenTree::Punct(it) if it.as_char() == ',');
            for option in tokens.split(is_comma).filter(|option| !option.is_empty()) {
                mistakes.extend(options.add(option, place).err());
            }
        }
        options
    }

    fn add(&mut self, tokens: &[TokenTree], place: Place) -> syn::Result<()> {
        let [TokenTree::Ident(written), rest @ ..] = tokens else {
            return Err(Error::new(tokens[0].span(), "expected the name of an option"));
        };
        let (name, rest) = (written.to_string(), TokenStream::from_iter(rest.iter().cloned()));
        if !place.1.contains(&&*name) {
            return Err(self.refuse(written, rest, place));
        }
        if self.given.contains(written) && !["alias", "slice_by"].contains(&&*name) {
            return Err(Error::new(written.span(), format!("`{name}` is given twice")));
        }
        self.set(written, rest)?;
        self.given.push(written.clone());
        Ok(())
    }

    /// A near miss is then taken as meant, so that nothing else fails for want of it.
    fn refuse(&mut self, written: &Ident, rest: TokenStream, place: Place) -> Error {
        let (name, Place(here, known)) = (written.to_string(), place);
        let home = place.neighbours().iter().find(|other| other.1.contains(&&*name));
        let message = match (home, instead(&name), nearest(&name, known.iter().copied())) {
            (Some(Place(home, _)), ..) => format!("`{name}` belongs on {home}, not on {here}"),
            (_, Some(advice), _) => format!("there is no option `{name}`; {advice}"),
            (.., Some(meant)) => {
                _ = self.set(&Ident::new(meant, written.span()), rest);
                format!("there is no option `{name}`; did you mean `{meant}`?")
            }
            _ if known.is_empty() => format!("{here} takes no options"),
            _ => format!("there is no option `{name}`; {here} takes `{}`", known.join("`, `")),
        };
        Error::new(written.span(), message)
    }

    fn set(&mut self, option: &Ident, rest: TokenStream) -> syn::Result<()> {
        let (name, span) = (option.to_string(), option.span());
        let text = |example: &str| value(option, &rest, example, |input| input.parse::<LitStr>());
        let spelling = |example| match text(example)? {
            empty if empty.value().is_empty() => {
                Err(Error::new(empty.span(), format!("`{name}` cannot be empty")))
            }
            text => Ok(text),
        };
        match &*name {
            "rename" => self.rename = Some(spelling("\"name\"")?),
            "alias" => self.aliases.push(spelling("\"name\"")?),
            "prefix" => self.prefix = Some(spelling("\"home_\"")?),
            "rename_all" => self.rename_all = Some(case(&text("\"camelCase\"")?)?),
            "crate" => self.library = Some(value(option, &rest, "path", bare_or_quoted)?),
            "slice_by" => self.slice_by.push(value(option, &rest, "field", bare_or_quoted)?),
            "default" if rest.is_empty() => self.default = Some((span, None)),
            "default" => {
                self.default =
                    Some((span, Some(value(option, &rest, "function", bare_or_quoted)?)));
            }
            flag => {
                *match flag {
                    "index" => &mut self.index,
                    "flatten" => &mut self.flatten,
                    "skip" => &mut self.skip,
                    "uncut" => &mut self.uncut,
                    "other" => &mut self.other,
                    _ => &mut self.codes,
                } = Some(span);
                if !rest.is_empty() {
                    let message = format!("`{flag}` takes no value, and a comma parts options");
                    return Err(Error::new_spanned(rest, message));
                }
            }
        }
        Ok(())
    }

    /// The name in files of `ident`, which stands under these options of its own and `outer`.
    pub fn spelling(&self, ident: &Ident, outer: &Self) -> String {
        let plain = ident.unraw().to_string();
        let usual = || outer.rename_all.map_or(plain.clone(), |case| case(&plain));
        self.rename.as_ref().map_or_else(usual, LitStr::value)
    }

    /// Brings the library's support module into scope as `__pf`.
    pub fn import(&self) -> TokenStream {
        let library = self.library.as_ref().map_or(quote!(::patchframe), Path::to_token_stream);
        quote!(use #library::__private as __pf;)
    }
}

fn value<T>(
    option: &Ident,
    rest: &TokenStream,
    example: &str,
    parse: impl FnOnce(ParseStream<'_>) -> syn::Result<T>,
) -> syn::Result<T> {
    let after_sign = |input: ParseStream<'_>| input.parse::<Token![=]>().and_then(|_| parse(input));
    after_sign.parse2(rest.clone()).map_err(|_| {
        let more = match ["alias", "slice_by"].iter().any(|name| option == name) {
            true => "; for several, repeat the option",
            false => "",
        };
        Error::new_spanned(quote!(#option #rest), format!("expected `{option} = {example}`{more}"))
    })
}

/// serde's users put a path in quotes.
fn bare_or_quoted<T: syn::parse::Parse>(input: ParseStream<'_>) -> syn::Result<T> {
    if input.peek(LitStr) { input.parse::<LitStr>()?.parse() } else { input.parse() }
}

fn case(name: &LitStr) -> syn::Result<Case> {
    let (written, names) = (name.value(), CASES.map(|case| case.0));
    CASES.iter().find(|case| case.0 == written).map(|case| case.1).ok_or_else(|| {
        let advice = match nearest(&written, names) {
            Some(meant) => format!("did you mean \"{meant}\"?"),
            None => format!("use one of {names:?}"),
        };
        Error::new(name.span(), format!("there is no case {written:?}; {advice}"))
    })
}

/// What to do in place of an option of serde or diesel.
fn instead(name: &str) -> Option<&'static str> {
    Some(match name {
        "primary_key" | "key" | "id" => "mark the field `index`",
        "deny_unknown_fields" => "other columns are always ignored, and `Erased` reads them all",
        "with" | "serialize_with" | "deserialize_with" => "implement `CustomValue` for a newtype",
        "skip_serializing" | "skip_deserializing" | "ignore" => "`skip` leaves a field out",
        "transparent" => "a newtype is always stored as what it wraps",
        "nullable" | "optional" => "make the field an `Option`",
        _ => return None,
    })
}

/// The one of `known` that `written` is a slip of, if any.
pub fn nearest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let distance = |it: &str| strsim::osa_distance(&written.to_lowercase(), &it.to_lowercase());
    let best =
        known.into_iter().min_by_key(|it| (distance(it), strsim::osa_distance(written, it)))?;
    (distance(best) <= best.len().div_ceil(4)).then_some(best)
}
