//! The settings of one bucket or host.

use super::DiskCache;
use super::location::parse;
use super::store::Store;
use crate::error::{Error, Result, ensure};
use crate::util::url::redacted;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How this process reaches one bucket or web server, where the defaults do not suit.
///
/// ```
/// use patchframe::cloud::Connection;
/// use std::time::Duration;
///
/// Connection::to("s3://survey")
///     .option("endpoint", "http://127.0.0.1:8333")
///     .option("skip_signature", "true")
///     .timeout(Duration::from_secs(5))
///     .install()?;
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Connection {
    url: PathBuf,
    pub(super) options: Vec<(String, String)>,
    pub(super) requests: usize,
    pub(super) retries: usize,
    pub(super) patience: Duration,
    pub(super) timeout: Duration,
    pub(super) recheck: Duration,
    pub(super) cache: Option<DiskCache>,
}

impl Connection {
    /// The default settings for a bucket or a host: `s3://survey` or `https://example.org`.
    pub fn to(url: impl AsRef<Path>) -> Self {
        Self {
            url: redacted(url.as_ref()).into_owned(),
            options: Vec::new(),
            requests: 32,
            retries: usize::MAX,
            patience: Duration::from_secs(180),
            timeout: Duration::from_secs(30),
            recheck: Duration::from_secs(60),
            cache: None,
        }
    }

    /// One of the `object_store` crate's options, such as `endpoint`, `region` or `access_key_id`.
    /// S3 also takes `profile`. Once any is given, the store's environment variables are ignored.
    pub fn option(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.options.push((name.into().to_ascii_lowercase(), value.into()));
        self
    }

    /// The most requests in flight at once. The default is 32.
    pub fn requests(self, requests: usize) -> Self {
        Self { requests, ..self }
    }

    /// How long a request is repeated after a failure that may pass. The default is three minutes.
    ///
    /// Such failures are a failed or cut connection, a silent server, and the statuses 408, 429 and
    /// 5xx but 501. The pauses are random, and grow from 50 ms to 10 s. A `Retry-After` is added to
    /// its pause, and one that asks for more time than is left ends the request. A server that has
    /// never answered is given a second, as its name may be mistyped.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// The most times that a request is repeated. By default only [`patience`](Self::patience)
    /// limits that.
    pub fn retries(self, retries: usize) -> Self {
        Self { retries, ..self }
    }

    /// How long the server may be silent before an attempt fails. The default is 30 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How long cached bytes are read without asking whether their object has changed. The default
    /// is a minute. Zero costs a request for each read.
    pub fn recheck(self, recheck: Duration) -> Self {
        Self { recheck, ..self }
    }

    /// Keeps fetched bytes in `cache`, and not in the one that the process shares.
    pub fn cache(self, cache: &DiskCache) -> Self {
        Self { cache: Some(cache.clone()), ..self }
    }

    /// Uses these settings for every object that is opened from now on. Makes no request.
    ///
    /// # Errors
    /// If the URL is not just a bucket or a host, an option is unknown, or `requests` is zero.
    pub fn install(&self) -> Result {
        let install = || {
            let (origin, key) = parse(&self.url)?;
            ensure!(key.is_empty(), InvalidArgument, "settings are for all of {origin}");
            ensure!(self.requests > 0, InvalidArgument, "`requests` must be at least 1");
            Store::install(&origin, self)
        };
        install().map_err(|error: Error| error.in_file(&self.url))
    }
}

// The options' values are left out, since some are credentials.
impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Connection").field(&self.url).finish_non_exhaustive()
    }
}
