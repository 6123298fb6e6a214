//! The HTTP layer below `object_store`.
//!
//! Each answer is received whole here, so that a cut or a stall anywhere in it is retried like any
//! other failure.

use super::no_ranges::Download;
use super::redirects::Guarded;
use super::refusal::{Refusal, innermost};
use super::retry::{Failures, Policy, asked_pause};
use crate::error::{Error, error};
use async_trait::async_trait;
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
    ReqwestConnector,
};
use object_store::{ClientOptions, HeaderValue};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// No range or page of a listing comes near this.
const ANSWER_BYTES: usize = 256 << 20;
/// Progress in sending cannot be seen, so a request has one more timeout for each of these.
const SENT_BYTES: usize = 1 << 20;

/// Where a request to a web server really goes. `object_store` would spell the path its own way,
/// which breaks a signature, and would quote the credentials in its errors.
#[derive(Clone)]
pub struct Address {
    pub url: String,
    pub authorization: Option<HeaderValue>,
}

/// Marks a request that writes an object.
#[derive(Clone)]
pub struct Writing;

/// Why an attempt failed.
pub struct Failure {
    cause: HttpError,
    /// The least pause before another, if one may succeed.
    pause: Option<Duration>,
}

impl Failure {
    /// `object_store` retries no failure of this kind.
    pub fn lasting(cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { cause: HttpError::new(HttpErrorKind::Unknown, cause), pause: None }
    }

    fn passing(cause: Error) -> Self {
        Self { pause: Some(Duration::ZERO), ..Self::lasting(cause) }
    }
}

impl HttpConnector for Policy {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        // A limit on the whole request would fail a slow line that is working.
        let options = options.clone().with_timeout_disabled();
        Ok(HttpClient::new(Transport {
            client: ReqwestConnector::default().connect(&options)?,
            guarded: Guarded::new(options),
            policy: self.clone(),
            has_answered: false.into(),
        }))
    }
}

#[derive(Debug)]
struct Transport {
    client: HttpClient,
    guarded: Guarded,
    policy: Policy,
    has_answered: AtomicBool,
}

#[async_trait]
impl HttpService for Transport {
    async fn call(&self, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let mut is_secret = false;
        if let Some(Address { url, authorization }) = request.extensions_mut().remove() {
            is_secret = authorization.is_some() || url.contains('?');
            *request.uri_mut() = url.parse().map_err(|cause| Failure::lasting(cause).cause)?;
            if let Some(value) = authorization {
                request.headers_mut().insert("authorization", value);
            }
        }
        let mut failures = Failures::default();
        loop {
            let Failure { cause, pause } = match self.attempt(request.clone(), is_secret).await {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            let is_known = self.has_answered.load(Relaxed)
                || (is_for_object(&request) && self.policy.has_worked.load(Relaxed));
            let pause = pause.and_then(|asked| failures.pause(&self.policy, is_known, asked));
            let Some(pause) = pause else { return Err(cause) };
            log::info!("{}; trying again in {pause:.1?}", innermost(&cause));
            tokio::time::sleep(pause).await;
        }
    }
}

impl Transport {
    async fn attempt(
        &self,
        request: HttpRequest,
        is_secret: bool,
    ) -> Result<HttpResponse, Failure> {
        let download = request.extensions().get::<Arc<Download>>().cloned();
        let is_for_object = is_for_object(&request);
        let (head, body) = self.send(request, is_secret).await?.into_parts();
        let mut body = Body { pieces: body.bytes_stream(), timeout: self.policy.timeout };
        let mut answer = HttpResponse::from_parts(head, Bytes::new().into());
        if answer.status().is_success() {
            self.has_answered.store(true, Relaxed);
            self.policy.has_worked.fetch_or(is_for_object, Relaxed);
        }
        if let Some(download) = download.filter(|_| answer.status() == 200) {
            return download.as_range(answer, body).await;
        }
        let mut bytes = Vec::new();
        while let Some(piece) = body.next().await? {
            bytes.extend_from_slice(&piece);
            if bytes.len() > ANSWER_BYTES {
                let endless = error!(Limit, "the answer passes {} MiB", ANSWER_BYTES >> 20);
                return Err(Failure::lasting(endless));
            }
        }
        let Some(refusal) = Refusal::of(&answer, &bytes, is_for_object) else {
            *answer.body_mut() = bytes.into();
            return Ok(answer);
        };
        let asked = asked_pause(answer.headers());
        self.has_answered.fetch_or(asked.is_some() || !refusal.may_be_a_proxys(), Relaxed);
        let pause = refusal.may_pass().then(|| asked.unwrap_or_default());
        Err(Failure { pause, ..Failure::lasting(refusal) })
    }

    async fn send(&self, request: HttpRequest, is_secret: bool) -> Result<HttpResponse, Failure> {
        // It may be a source of credentials, and not the store.
        let host = request.uri().host().unwrap_or_default().to_owned();
        let timeouts = 1 + request.body().content_length() / SENT_BYTES;
        let timeout = self.policy.timeout.saturating_mul(timeouts as u32);
        let sending = async {
            match is_secret {
                true => self.guarded.execute(request, &self.client).await,
                false => self.client.execute(request).await,
            }
        };
        let (cause, may_pass) = match tokio::time::timeout(timeout, sending).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(failure)) => (innermost(&failure).to_string(), is_of_the_network(&failure)),
            Err(_) => (silence(timeout).to_string(), true),
        };
        let cause = error!(Io, "no answer from {host}: {cause}");
        Err(if may_pass { Failure::passing(cause) } else { Failure::lasting(cause) })
    }
}

/// Not for a listing, nor for credentials.
fn is_for_object(request: &HttpRequest) -> bool {
    request.headers().contains_key("range")
        || request.method() == "HEAD"
        || request.extensions().get::<Writing>().is_some()
}

/// Not a malformed request, nor a redirect that cannot be followed.
fn is_of_the_network(failure: &HttpError) -> bool {
    let cause = std::error::Error::source(failure).and_then(|it| it.downcast_ref());
    cause.is_some_and(|it: &reqwest::Error| !it.is_builder() && !it.is_redirect())
}

fn silence(timeout: Duration) -> Error {
    error!(Io, "the server was silent for {timeout:?}")
}

/// The body of an answer, as it arrives.
pub struct Body {
    pieces: BoxStream<'static, Result<Bytes, HttpError>>,
    timeout: Duration,
}

impl Body {
    pub async fn next(&mut self) -> Result<Option<Bytes>, Failure> {
        let piece = tokio::time::timeout(self.timeout, self.pieces.next()).await;
        let piece = piece.map_err(|_| Failure::passing(silence(self.timeout)))?;
        piece.transpose().map_err(|cut| Failure::passing(error!(Io, "{}", innermost(&cut))))
    }
}
