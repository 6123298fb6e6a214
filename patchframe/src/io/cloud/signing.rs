//! Credentials for a web server, kept apart from its URLs.

use super::settings::variable;
use super::transport::Address;
use crate::error::{Error, Result, ensure, error};
use crate::util::url::{self, Secrets, is_web};
use base64::prelude::{BASE64_STANDARD, Engine};
use object_store::HeaderValue;
use parking_lot::RwLock;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// What a URL cannot hold as it is. Escapes that it already has are kept.
const ESCAPED: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'`').add(b'{').add(b'}');

#[derive(Clone, Default)]
struct Credentials {
    query: Option<String>,
    authorization: Option<HeaderValue>,
}

static SIGNED: RwLock<BTreeMap<PathBuf, Credentials>> = RwLock::new(BTreeMap::new());

/// Takes the query and any `user:password@` out of a web URL, and returns the URL to open.
///
/// This process then sends them with each request for that URL or for anything below it, and they
/// reach no descriptor, saved file or message. Call it again to renew them. The path alone must
/// tell one object from another. A redirect to another server carries none of them. A path, or a URL with no credentials, is returned as it is.
///
/// ```
/// let scene = patchframe::cloud::sign_in("https://example.org/a.tif?Signature=c2VjcmV0")?;
/// assert_eq!(scene.to_str(), Some("https://example.org/a.tif"));
/// # Ok::<(), patchframe::Error>(())
/// ```
///
/// # Errors
/// If the URL is malformed, or is a bucket's: those take a [`Connection`](super::Connection).
pub fn sign_in(url: impl AsRef<Path>) -> Result<PathBuf> {
    let path = url.as_ref();
    let text = path.to_string_lossy();
    let secrets = Secrets::of(&text);
    if !url::is_url(path) || secrets.are_absent() {
        return Ok(path.to_owned());
    }
    if !is_web(path) {
        return Err(refusal(path).in_file(path));
    }
    let (mut bare, mut credentials) = (text.to_string(), Credentials::default());
    if let Some(query) = secrets.query {
        bare.truncate(query.start - 1);
        credentials.query = Some(text[query].to_owned());
    }
    if let Some(user) = secrets.user {
        bare.replace_range(user.start..=user.end, "");
        let mut pair: Vec<_> = percent_decode_str(&text[user.clone()]).collect();
        pair.extend((!text[user].contains(':')).then_some(b':'));
        let value = format!("Basic {}", BASE64_STANDARD.encode(pair));
        let mut value = HeaderValue::try_from(value).expect("Base64 is plain text");
        value.set_sensitive(true);
        credentials.authorization = Some(value);
    }
    let (origin, key) = super::location::parse(bare.as_ref()).map_err(|it| it.in_file(path))?;
    let bare = PathBuf::from(url::joined(&origin, &key));
    SIGNED.write().insert(bare.clone(), credentials);
    Ok(bare)
}

/// Has this process send a bearer token with each request for this web URL or for anything below
/// it. Call it again to renew the token.
///
/// The token reaches no descriptor, saved file or message, and no other server that a request is
/// redirected to. The variable `PATCHFRAME_TOKENS` does the same for any number of `URL=TOKEN`,
/// with spaces between them.
///
/// ```
/// patchframe::cloud::sign_in_with_token("https://example.org/private", "c2VjcmV0")?;
/// # Ok::<(), patchframe::Error>(())
/// ```
///
/// # Errors
/// If the URL is malformed or is not a web server's, or the token is empty or not plain text.
pub fn sign_in_with_token(url: impl AsRef<Path>, token: &str) -> Result {
    let (bare, value) = bearer(url.as_ref(), token).map_err(|error| error.in_file(url))?;
    SIGNED.write().entry(bare).or_default().authorization = Some(value);
    Ok(())
}

fn bearer(url: &Path, token: &str) -> Result<(PathBuf, HeaderValue)> {
    ensure!(is_web(url), InvalidArgument, "a token is for a URL that begins with https://");
    let ((origin, key), token) = (super::location::parse(url)?, token.trim());
    let value = HeaderValue::try_from(format!("Bearer {token}")).ok().filter(|_| !token.is_empty());
    let mut value =
        value.ok_or_else(|| error!(InvalidArgument, "the token is empty, or is not plain text"))?;
    value.set_sensitive(true);
    Ok((url::joined(&origin, &key).into(), value))
}

/// The tokens in the environment, by their URLs.
static TOKENS: LazyLock<Result<BTreeMap<PathBuf, HeaderValue>>> = LazyLock::new(|| {
    let token = |pair: &str| {
        let (url, token) = pair.split_once('=').unwrap_or_default();
        bearer(url.as_ref(), token)
            .map_err(|error| error.about("PATCHFRAME_TOKENS takes URL=TOKEN"))
    };
    variable("PATCHFRAME_TOKENS").unwrap_or_default().split_whitespace().map(token).collect()
});

/// Why a URL that holds credentials is not opened.
pub fn refusal(url: &Path) -> crate::Error {
    let advice = match is_web(url) {
        true => "pass it through `cloud::sign_in` first",
        false => "put credentials in the environment",
    };
    error!(InvalidArgument, "a URL's query or user name would be saved with it; {advice}")
}

/// A web URL, with the credentials of the nearest one that was signed in.
pub fn address(url: &str) -> Result<Address> {
    let (tokens, signed) = (TOKENS.as_ref().map_err(Error::clone)?, SIGNED.read());
    let nearest = Path::new(url).ancestors().find_map(|above| signed.get(above));
    let Credentials { query, authorization } = nearest.cloned().unwrap_or_default();
    let token = || Path::new(url).ancestors().find_map(|above| tokens.get(above)).cloned();
    // A signed query is a credential already, and some servers refuse two.
    let authorization = authorization.or_else(|| token().filter(|_| query.is_none()));
    let url = query.map_or_else(|| url.to_owned(), |query| format!("{url}?{query}"));
    Ok(Address { url: utf8_percent_encode(&url, ESCAPED).to_string(), authorization })
}
