//! `object_store`'s client for a bucket or a host, with credentials if any can be found.

use super::profile::Keys;
use super::refusal::{explained, is_denial, status};
use super::retry::Policy;
use super::settings::{Settings, is_on, prefix};
use crate::error::{Error, Result, ensure, error};
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt};
use object_store::aws::AmazonS3Builder;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::http::HttpBuilder;
use object_store::{CredentialProvider, ObjectStore, RetryConfig};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tokio::sync::Mutex;

/// The least time between two searches for credentials, each of which may take seconds.
const SEARCH_AGAIN: Duration = Duration::from_secs(10);

/// Fails unless there are credentials.
type Search = Box<dyn Fn() -> BoxFuture<'static, object_store::Result<()>> + Send + Sync>;

/// What a store is made from.
pub struct Blueprint {
    origin: String,
    inherits: bool,
    pub settings: Settings,
    policy: Policy,
}

pub struct Client {
    blueprint: Arc<Blueprint>,
    signed: Arc<dyn ObjectStore>,
    search: Search,
    chosen: Mutex<Option<Chosen>>,
    /// Whether an unsigned request was refused, so that credentials are looked for again.
    was_denied: AtomicBool,
}

#[derive(Clone)]
struct Chosen {
    store: Arc<dyn ObjectStore>,
    /// Why it is unsigned, if no credentials were found.
    lack: Option<Error>,
    at: Instant,
}

pub struct Failed {
    /// With which the server refused the object, if it did.
    pub status: Option<u16>,
    pub error: Error,
}

impl From<Failed> for Error {
    fn from(failed: Failed) -> Self {
        failed.error
    }
}

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        Self { status: None, error }
    }
}

impl Blueprint {
    /// With no `options`, the environment has them.
    pub fn new(origin: &str, options: &[(String, String)], policy: Policy) -> Result<Self> {
        let (scheme, name) = origin.split_once("://").unwrap_or_default();
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
        let is_sound = scheme.starts_with("http") || name.chars().all(is_plain);
        ensure!(is_sound, InvalidArgument, "this is not a bucket's name");
        let settings = Settings::new(scheme, options)?;
        Ok(Self { origin: origin.into(), inherits: options.is_empty(), settings, policy })
    }

    fn scheme(&self) -> &str {
        self.origin.split_once("://").unwrap_or_default().0
    }

    fn build(&self, is_signed: bool) -> Result<(Arc<dyn ObjectStore>, Search)> {
        let unsigned = (!is_signed).then(|| ("skip_signature".to_owned(), "true".to_owned()));
        // The transport retries. These are for S3's failures that come with the status 200.
        let retry = RetryConfig { max_retries: 3, ..RetryConfig::default() };
        macro_rules! build {
            ($start:expr) => {{
                let mut builder = $start.with_url(&self.origin);
                for (name, value) in self.settings.options.iter().chain(&unsigned) {
                    let unknown = |_| error!(InvalidArgument, "this store has no option `{name}`");
                    builder = builder.with_config(name.parse().map_err(unknown)?, value);
                }
                let built =
                    builder.with_retry(retry).with_http_connector(self.policy.clone()).build();
                Arc::new(
                    built.map_err(|failure| explained(&failure).about("the store's settings"))?,
                )
            }};
        }
        Ok(match self.scheme() {
            "s3" => {
                let mut start = self.inherits.then(AmazonS3Builder::from_env).unwrap_or_default();
                if let Some(profile) = &self.settings.profile {
                    start = start.with_credentials(Arc::new(Keys::of(profile)));
                }
                let store = build!(start);
                (store.clone(), search(store.credentials()))
            }
            "gs" => {
                let start = self.inherits.then(GoogleCloudStorageBuilder::from_env);
                let store = build!(start.unwrap_or_default());
                (store.clone(), search(store.credentials()))
            }
            "az" => {
                let start = self.inherits.then(MicrosoftAzureBuilder::from_env);
                let store = build!(start.unwrap_or_default());
                (store.clone(), search(store.credentials()))
            }
            _ => (build!(HttpBuilder::new()), Box::new(|| async { Ok(()) }.boxed())),
        })
    }

    /// What to do about a denial. `lack` is why there were no credentials, if there were none.
    fn advice(&self, lack: Option<&Error>) -> String {
        let Some(prefix) = prefix(self.scheme()) else {
            return "if it takes a bearer token, set PATCHFRAME_TOKENS or use `cloud::sign_in_with_token`".into();
        };
        let names = match self.scheme() {
            _ if !self.inherits => "them as options of its `Connection`",
            "s3" => "AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
            "gs" => "GOOGLE_APPLICATION_CREDENTIALS",
            _ => "AZURE_STORAGE_KEY, AZURE_STORAGE_SAS_TOKEN or AZURE_USE_AZURE_CLI=true",
        };
        let unsigned = match self.inherits {
            true => format!("{prefix}_SKIP_SIGNATURE=true"),
            false => "the option `skip_signature`".into(),
        };
        match lack {
            Some(lack) => format!("no credentials were found ({lack}); set {names}"),
            None if self.skips_signature() => {
                "`skip_signature` is on, so no credentials were sent".into()
            }
            None => format!("check the credentials, or for a public bucket set {unsigned}"),
        }
    }

    fn skips_signature(&self) -> bool {
        self.settings.get(&["skip_signature"]).is_some_and(is_on)
    }
}

fn search<T: 'static>(provider: &Arc<dyn CredentialProvider<Credential = T>>) -> Search {
    let provider = Arc::clone(provider);
    Box::new(move || {
        let provider = Arc::clone(&provider);
        async move { provider.get_credential().map_ok(drop).await }.boxed()
    })
}

impl Client {
    /// Makes no request.
    pub fn new(blueprint: &Arc<Blueprint>) -> Result<Self> {
        let (signed, search) = blueprint.build(true)?;
        let (chosen, was_denied) = Default::default();
        Ok(Self { blueprint: Arc::clone(blueprint), signed, search, chosen, was_denied })
    }

    /// Makes a request: unsigned if no credentials can be found, which a public bucket allows.
    pub async fn call<T, F: Future<Output = object_store::Result<T>>>(
        &self,
        request: impl FnOnce(Arc<dyn ObjectStore>) -> F,
    ) -> Result<T, Failed> {
        let Chosen { store, lack, .. } = self.choose().await?;
        request(store).await.map_err(|failure| {
            let mut error = explained(&failure);
            if is_denial(&failure) {
                self.was_denied.fetch_or(lack.is_some(), Relaxed);
                error = error!(Io, "{error}; {}", self.blueprint.advice(lack.as_ref()));
            }
            Failed { status: status(&failure), error }
        })
    }

    async fn choose(&self) -> Result<Chosen> {
        let mut chosen = self.chosen.lock().await;
        let holds =
            |it: &&Chosen| it.at.elapsed() < SEARCH_AGAIN || !self.was_denied.swap(false, Relaxed);
        if let Some(chosen) = chosen.as_ref().filter(holds) {
            return Ok(chosen.clone());
        }
        let lack = if self.blueprint.skips_signature() {
            None
        } else if self.blueprint.settings.has_no_keys {
            Some(error!(Io, "AWS_EC2_METADATA_DISABLED is set"))
        } else {
            (self.search)().await.err().map(|failure| explained(&failure))
        };
        let store = match lack {
            Some(_) => self.blueprint.build(false)?.0,
            None => Arc::clone(&self.signed),
        };
        Ok(chosen.insert(Chosen { store, lack, at: Instant::now() }).clone())
    }
}
