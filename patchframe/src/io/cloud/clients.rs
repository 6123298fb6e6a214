//! Makes `object_store`'s client for a bucket or a host.

use super::transport::{Connector, explained};
use crate::error::{Result, ensure, error};
use object_store::aws::AmazonS3Builder;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::http::HttpBuilder;
use object_store::{BackoffConfig, ObjectStore, RetryConfig};
use std::sync::Arc;
use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// No retry begins later than this after the first attempt.
const PATIENCE: Duration = Duration::from_secs(180);

/// With no `options`, the environment has them.
pub fn client(
    origin: &str,
    options: &[(String, String)],
    timeout: Duration,
    retries: usize,
) -> Result<Arc<dyn ObjectStore>> {
    let (scheme, name) = origin.split_once("://").unwrap_or_default();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
    let is_web = scheme.starts_with("http");
    ensure!(is_web || name.chars().all(is_plain), InvalidArgument, "this is not a bucket's name");

    macro_rules! build {
        ($start:expr, $variables:expr) => {{
            let mut builder = $start.with_url(origin);
            let allowed = (scheme == "http" || names_plain_endpoint(options, $variables))
                .then(|| ("allow_http".to_owned(), "true".to_owned()));
            for (name, value) in allowed.iter().chain(options) {
                let unknown = |_| error!(InvalidArgument, "this store has no option `{name}`");
                builder = builder.with_config(name.parse().map_err(unknown)?, value);
            }
            let builder = builder.with_retry(retry(retries));
            let built = builder.with_http_connector(Connector { timeout }).build();
            Arc::new(built.map_err(|failure| explained(&failure).about("the store's settings"))?)
        }};
    }
    let inherits = options.is_empty();
    Ok(match scheme {
        "s3" => build!(inherits.then(AmazonS3Builder::from_env).unwrap_or_default(), Some("AWS")),
        "gs" => build!(
            inherits.then(GoogleCloudStorageBuilder::from_env).unwrap_or_default(),
            Some("GOOGLE")
        ),
        "az" => build!(
            inherits.then(MicrosoftAzureBuilder::from_env).unwrap_or_default(),
            Some("AZURE")
        ),
        _ => build!(HttpBuilder::new(), None),
    })
}

fn retry(max_retries: usize) -> RetryConfig {
    let backoff =
        BackoffConfig { init_backoff: FIRST_PAUSE, max_backoff: LONGEST_PAUSE, base: 3.0 };
    RetryConfig { backoff, max_retries, retry_timeout: PATIENCE }
}

/// Whether the user has named an `http://` endpoint, which is consent to do without TLS.
fn names_plain_endpoint(options: &[(String, String)], variables: Option<&str>) -> bool {
    let is_plain = |name: &str, value: &str| {
        let name = name.to_ascii_lowercase();
        (name.contains("endpoint") || name.ends_with("base_url"))
            && !["metadata", "msi", "identity"].iter().any(|other| name.contains(other))
            && value.starts_with("http://")
    };
    match variables.filter(|_| options.is_empty()) {
        Some(prefix) => std::env::vars_os().any(|(name, value)| {
            let name = name.to_string_lossy();
            name.starts_with(prefix) && is_plain(&name, &value.to_string_lossy())
        }),
        None => options.iter().any(|(name, value)| is_plain(name, value)),
    }
}
