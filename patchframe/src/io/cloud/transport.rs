//! The HTTP layer below `object_store`.
//!
//! Each answer is received whole here, so that a cut or a stall anywhere in it is retried like any
//! other failure. A refusal's text stops here too, since servers quote keys and signatures in it.

use crate::error::{Error, error};
use async_trait::async_trait;
use futures_util::StreamExt;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
    ReqwestConnector,
};
use object_store::{ClientOptions, HeaderValue};
use std::fmt;
use std::time::Duration;

/// No range or page of a listing comes near this.
const ANSWER_BYTES: usize = 256 << 20;

pub const WHOLE_FILE: u16 = 200;
const MOVED: u16 = 301;
const BAD_REQUEST: u16 = 400;
pub const NOT_FOUND: u16 = 404;
pub const PRECONDITION_FAILED: u16 = 412;
pub const BAD_RANGE: u16 = 416;

/// Where a request to a web server really goes. `object_store` would spell the path its own way,
/// which breaks a signature, and would quote the credentials in its errors.
#[derive(Clone)]
pub struct Address {
    pub url: String,
    pub authorization: Option<HeaderValue>,
}

/// An answer that is not the one asked for.
#[derive(Debug)]
struct Refusal {
    status: u16,
    /// False if a source of credentials refused, or the whole bucket is missing.
    is_about_object: bool,
    text: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status {
            WHOLE_FILE => f.write_str("the server does not serve ranges of bytes"),
            _ => write!(f, "the server answered {}", self.text),
        }
    }
}

impl std::error::Error for Refusal {}

/// The status with which the server refused an object, if it did.
pub fn status(failure: &object_store::Error) -> Option<u16> {
    let refusal = innermost(failure).downcast_ref::<Refusal>()?;
    refusal.is_about_object.then_some(refusal.status)
}

/// The cause alone: the layers around it quote addresses.
pub fn explained(failure: &object_store::Error) -> Error {
    error!(Io, "{}", innermost(failure))
}

fn innermost<'a>(
    mut cause: &'a (dyn std::error::Error + 'static),
) -> &'a (dyn std::error::Error + 'static) {
    while let Some(inner) = cause.source() {
        cause = inner;
    }
    cause
}

#[derive(Debug)]
pub struct Connector {
    /// How long the server may be silent.
    pub timeout: Duration,
}

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        // A limit on the whole request would fail a slow line that is working.
        let client =
            ReqwestConnector::default().connect(&options.clone().with_timeout_disabled())?;
        Ok(HttpClient::new(Transport { client, timeout: self.timeout }))
    }
}

#[derive(Debug)]
struct Transport {
    client: HttpClient,
    timeout: Duration,
}

#[async_trait]
impl HttpService for Transport {
    async fn call(&self, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if let Some(Address { url, authorization }) = request.extensions_mut().remove() {
            *request.uri_mut() =
                url.parse().map_err(|cause| HttpError::new(HttpErrorKind::Unknown, cause))?;
            if let Some(value) = authorization {
                request.headers_mut().insert("authorization", value);
            }
        }
        let is_range = request.headers().contains_key("range");
        let is_for_object = is_range || request.method() == "HEAD";
        // It may be a source of credentials, and not the store.
        let host = request.uri().host().unwrap_or_default().to_owned();
        let unreached = |failure: HttpError| {
            let cause = error!(Io, "no answer from {host}: {}", innermost(&failure));
            HttpError::new(failure.kind(), cause)
        };
        let answer = self.promptly(self.client.execute(request)).await.flatten();
        let (head, body) = answer.map_err(unreached)?.into_parts();
        let (status, mut text) = (head.status.as_u16(), head.status.to_string());
        if is_range && status == WHOLE_FILE {
            let refusal = Refusal { status, is_about_object: true, text };
            return Err(HttpError::new(HttpErrorKind::Unknown, refusal));
        }
        let (mut pieces, mut bytes) = (body.bytes_stream(), Vec::new());
        while let Some(piece) = self.promptly(pieces.next()).await? {
            bytes.extend_from_slice(&piece.map_err(|cut| HttpError::new(RETRIED, cut))?);
            if bytes.len() > ANSWER_BYTES {
                let endless = error!(Limit, "the answer passes {} MiB", ANSWER_BYTES >> 20);
                return Err(HttpError::new(HttpErrorKind::Unknown, endless));
            }
        }
        let region = head.headers.get("x-amz-bucket-region").and_then(|it| word(it.to_str().ok()?));
        if let Some(region) = region.filter(|_| matches!(status, MOVED | BAD_REQUEST)) {
            text += &format!("; check that AWS_REGION is the bucket's, {region}");
        } else if status < BAD_REQUEST {
            return Ok(HttpResponse::from_parts(head, bytes.into()));
        }
        text.extend(code(&bytes).map(|code| format!(" ({code})")));
        let passes = matches!(status, 408 | 429 | 500 | 502..);
        let kind = if passes { RETRIED } else { HttpErrorKind::Unknown };
        let is_about_object = is_for_object && code(&bytes) != Some("NoSuchBucket");
        Err(HttpError::new(kind, Refusal { status, is_about_object, text }))
    }
}

/// The kind of failure that `object_store` retries for any request. None of ours writes.
const RETRIED: HttpErrorKind = HttpErrorKind::Request;

impl Transport {
    async fn promptly<T>(&self, step: impl Future<Output = T>) -> Result<T, HttpError> {
        let silent = |_| error!(Io, "the server was silent for {:?}", self.timeout);
        let outcome = tokio::time::timeout(self.timeout, step).await;
        outcome.map_err(silent).map_err(|cause| HttpError::new(HttpErrorKind::Timeout, cause))
    }
}

/// The one word in which a store names its refusal, such as `AccessDenied`.
fn code(body: &[u8]) -> Option<&str> {
    let code = str::from_utf8(body).ok()?.split_once("<Code>")?.1.split_once("</Code>")?.0;
    word(code).filter(|code| code.bytes().all(|it| it.is_ascii_alphabetic()))
}

fn word(text: &str) -> Option<&str> {
    let is_plain = text.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-');
    (is_plain && text.len() <= 64).then_some(text)
}
