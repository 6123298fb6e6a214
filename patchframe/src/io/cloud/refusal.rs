//! An answer that is not the one asked for. Its text stops here, since servers quote keys and
//! signatures in it.

use crate::error::{Error, error};
use object_store::client::HttpResponse;
use std::fmt;

const MOVED: u16 = 301;
const BAD_REQUEST: u16 = 400;
pub const NOT_FOUND: u16 = 404;
pub const CONFLICT: u16 = 409;
pub const PRECONDITION_FAILED: u16 = 412;
pub const BAD_RANGE: u16 = 416;
pub const NOT_IMPLEMENTED: u16 = 501;

/// The codes for a bucket that is missing, or that Azure hides from a stranger.
const NO_BUCKET: [&str; 4] =
    ["NoSuchBucket", "ContainerNotFound", "ResourceNotFound", "PublicAccessNotPermitted"];
/// The codes for failures that pass, where the status does not say so.
const PASSING: [&str; 2] = ["RequestTimeout", "ConditionalRequestConflict"];

#[derive(Debug)]
pub struct Refusal {
    status: u16,
    /// The one word in which a store names it, such as `AccessDenied`.
    code: Option<String>,
    /// False if a source of credentials refused.
    is_for_object: bool,
    text: String,
}

impl Refusal {
    /// `None` if `answer`, whose body is `body`, is no refusal.
    pub fn of(answer: &HttpResponse, body: &[u8], is_for_object: bool) -> Option<Self> {
        let header = |name| word(answer.headers().get(name)?.to_str().ok()?);
        let (status, mut text) = (answer.status().as_u16(), answer.status().to_string());
        let region = header("x-amz-bucket-region");
        if let Some(region) = region.filter(|_| matches!(status, MOVED | BAD_REQUEST)) {
            text += &format!("; check that AWS_REGION is the bucket's, {region}");
        } else if status < BAD_REQUEST {
            return None;
        }
        let code = code(body).or_else(|| header("x-ms-error-code")).map(str::to_owned);
        text.extend(code.as_ref().map(|code| format!(" ({code})")));
        Some(Self { status, code, is_for_object, text })
    }

    pub fn of_range() -> Self {
        let text = "less than the range that was asked for".into();
        Self { status: BAD_RANGE, code: None, is_for_object: true, text }
    }

    fn is_among(&self, codes: &[&str]) -> bool {
        self.code.as_deref().is_some_and(|code| codes.contains(&code))
    }

    pub fn may_pass(&self) -> bool {
        matches!(self.status, 408 | 429 | 500 | 502..) || self.is_among(&PASSING)
    }

    /// A proxy that cannot reach a host answers for it, with 5xx and no code.
    pub fn may_be_a_proxys(&self) -> bool {
        self.status >= 500 && self.code.is_none()
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the server answered {}", self.text)
    }
}

impl std::error::Error for Refusal {}

/// The status with which the server refused an object, if it did.
pub fn status(failure: &object_store::Error) -> Option<u16> {
    match innermost(failure).downcast_ref::<Refusal>() {
        Some(it) => (it.is_for_object && !it.is_among(&NO_BUCKET)).then_some(it.status),
        None => match failure {
            // It is a folder, in an Azure account with a hierarchical namespace.
            object_store::Error::NotFound { .. } => Some(NOT_FOUND),
            object_store::Error::NotImplemented { .. } => Some(NOT_IMPLEMENTED),
            _ => None,
        },
    }
}

/// Whether other credentials might have been let in.
pub fn is_denial(failure: &object_store::Error) -> bool {
    let refusal = innermost(failure).downcast_ref::<Refusal>();
    refusal.is_some_and(|it| matches!(it.status, 401 | 403) || it.is_among(&NO_BUCKET[2..]))
}

/// The cause alone: the layers around it quote addresses.
pub fn explained(failure: &object_store::Error) -> Error {
    error!(Io, "{}", innermost(failure))
}

pub fn innermost<'a>(
    mut cause: &'a (dyn std::error::Error + 'static),
) -> &'a (dyn std::error::Error + 'static) {
    while let Some(inner) = cause.source() {
        cause = inner;
    }
    cause
}

fn code(body: &[u8]) -> Option<&str> {
    let code = str::from_utf8(body).ok()?.split_once("<Code>")?.1.split_once("</Code>")?.0;
    word(code).filter(|code| code.bytes().all(|it| it.is_ascii_alphabetic()))
}

fn word(text: &str) -> Option<&str> {
    let is_plain = text.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-');
    (is_plain && text.len() <= 64).then_some(text)
}
