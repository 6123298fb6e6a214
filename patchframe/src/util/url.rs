//! Paths that are URLs, as text.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

const SCHEMES: [&str; 5] = ["s3://", "gs://", "az://", "https://", "http://"];
const HIDDEN: &str = "***";

/// Whether `path` names an object in a bucket or on a web server.
pub fn is_url(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    bytes.first() != Some(&b'/') && SCHEMES.iter().any(|it| bytes.starts_with(it.as_bytes()))
}

/// Whether `path` names something on a web server, which has no listings.
pub fn is_web(path: &Path) -> bool {
    is_url(path) && path.as_os_str().as_encoded_bytes().starts_with(b"http")
}

/// A URL with forward slashes. On Windows, joining a name to it gives a backslash.
pub fn text(url: &Path) -> Cow<'_, str> {
    let text = url.to_string_lossy();
    if MAIN_SEPARATOR == '/' { text } else { text.replace(MAIN_SEPARATOR, "/").into() }
}

/// The parts of a URL that may be credentials, each without its delimiter.
pub struct Secrets {
    pub user: Option<Range<usize>>,
    pub query: Option<Range<usize>>,
}

impl Secrets {
    pub fn of(url: &str) -> Self {
        let start = url.find("://").map_or(0, |at| at + 3);
        let first = url[start..].split(['/', '?']).next().unwrap_or_default();
        let is_port = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
        let has_password = !first.starts_with('[')
            && first.split_once(':').is_some_and(|(_, after)| !is_port(after));
        // A secret key may hold slashes, which its owner seldom escapes.
        let user_len = first.rfind('@').or_else(|| url[start..].find('@').filter(|_| has_password));
        let host = start + user_len.unwrap_or(0);
        // In a bucket, a `?` that begins no `name=value` is a wildcard.
        let is_query = |&at: &usize| {
            url.starts_with("http")
                || url[at..].split('/').next().is_some_and(|it| it.contains('='))
        };
        let query = url[host..].match_indices('?').map(|(at, _)| host + at + 1).find(is_query);
        Self { user: user_len.map(|_| start..host), query: query.map(|at| at..url.len()) }
    }

    pub fn are_absent(&self) -> bool {
        self.user.is_none() && self.query.is_none()
    }
}

/// `path`, with stars for any credentials. A URL that had some is still refused when it is opened.
pub fn redacted(path: &Path) -> Cow<'_, Path> {
    if !is_url(path) {
        return path.into();
    }
    let mut url = text(path).into_owned();
    let secrets = Secrets::of(&url);
    if secrets.are_absent() && url == path.to_string_lossy() {
        return path.into();
    }
    if let Some(query) = secrets.query {
        url.replace_range(query, &format!("{HIDDEN}={HIDDEN}"));
    }
    if let Some(user) = secrets.user {
        url.replace_range(user, HIDDEN);
    }
    PathBuf::from(url).into()
}

/// The scheme with the bucket or host, and the key below it without `.`, `..` or spare slashes.
/// `None` if there is no bucket, or `..` leads out of it.
pub fn split(url: &str) -> Option<(&str, String)> {
    let start = url.find("://")? + 3;
    let end = url[start..].find('/').map_or(url.len(), |at| start + at);
    let mut parts = Vec::new();
    for part in url[end..].split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    (end > start).then(|| (&url[..end], parts.join("/")))
}

/// The inverse of [`split`].
pub fn joined(origin: &str, key: &str) -> String {
    if key.is_empty() { origin.to_owned() } else { format!("{origin}/{key}") }
}
