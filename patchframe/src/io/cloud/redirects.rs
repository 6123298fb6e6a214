//! Requests to a web server that carry credentials, which must reach no other.
//!
//! `object_store`'s client follows redirects itself. It quotes the first URL to the next host in
//! `Referer`, and sends `Authorization` to a host that redirects to itself.

use crate::error::error;
use object_store::client::{HttpClient, HttpError, HttpErrorKind, HttpRequest, HttpResponse};
use object_store::{ClientConfigKey, ClientOptions};
use reqwest::{Certificate, NoProxy, Proxy, Url};
use std::sync::OnceLock;

const MOST_REDIRECTS: usize = 10;

#[derive(Debug)]
pub struct Guarded {
    options: ClientOptions,
    /// One that follows no redirect.
    client: OnceLock<Result<HttpClient, String>>,
}

fn failed(cause: impl std::fmt::Display) -> HttpError {
    HttpError::new(HttpErrorKind::Unknown, error!(Io, "{cause}"))
}

impl Guarded {
    pub fn new(options: ClientOptions) -> Self {
        Self { options, client: OnceLock::new() }
    }

    /// Follows redirects within the server. One that leaves it goes to `plain`, with no credentials.
    pub async fn execute(
        &self,
        mut request: HttpRequest,
        plain: &HttpClient,
    ) -> Result<HttpResponse, HttpError> {
        let client = self.client.get_or_init(|| self.build().map_err(|cause| cause.to_string()));
        let client = client.as_ref().map_err(failed)?;
        for _ in 0..MOST_REDIRECTS {
            let here = Url::parse(&request.uri().to_string()).map_err(failed)?;
            let answer = client.execute(request.clone()).await?;
            let next = answer.headers().get("location").and_then(|it| it.to_str().ok());
            let next = next.filter(|_| answer.status().is_redirection());
            let Some(next) = next.and_then(|next| here.join(next).ok()) else { return Ok(answer) };
            *request.uri_mut() = next.as_str().parse().map_err(failed)?;
            if next.origin() != here.origin() {
                request.headers_mut().remove("authorization");
                return plain.execute(request).await;
            }
        }
        Err(failed("too many redirects"))
    }

    fn build(&self) -> reqwest::Result<HttpClient> {
        let option = |key| self.options.get_config_value(&key);
        let agent = concat!("patchframe/", env!("CARGO_PKG_VERSION"));
        let is_trusting = option(ClientConfigKey::AllowInvalidCertificates);
        let mut builder = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(option(ClientConfigKey::UserAgent).unwrap_or_else(|| agent.into()))
            .danger_accept_invalid_certs(is_trusting.is_some_and(|it| super::settings::is_on(&it)))
            .http1_only();
        if let Some(proxy) = option(ClientConfigKey::ProxyUrl) {
            let excluded = option(ClientConfigKey::ProxyExcludes);
            let excluded = excluded.and_then(|hosts| NoProxy::from_string(&hosts));
            builder = builder.proxy(Proxy::all(proxy)?.no_proxy(excluded));
        }
        if let Some(pem) = option(ClientConfigKey::ProxyCaCertificate) {
            builder = builder.add_root_certificate(Certificate::from_pem(pem.as_bytes())?);
        }
        Ok(HttpClient::new(builder.no_gzip().no_brotli().no_zstd().no_deflate().build()?))
    }
}
