//! Columns and expressions as bytes, for another process of the same release.

use super::session::{self, Session};
use crate::deferred::Registry;
use crate::error::{Error, ErrorKind, Result, catching, ensure};
use crate::io::place;
use crate::source::Descriptor;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::Path;
use std::sync::Arc;

const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
struct Message {
    release: String,
    sources: Vec<Descriptor>,
    content: Value,
}

/// Refuses a closure, and a source that is not portable.
pub fn pack(content: &impl Serialize) -> Result<Vec<u8>> {
    // The other process has its own working folder.
    let absolute = |path: &Path| place::absolute(path).unwrap_or_else(|_| path.to_owned());
    let session = Session { relocate: Some(Arc::new(absolute)), ..Session::default() };
    let (content, Session { sources, .. }) = session.run(|| session::to_value(content))?;
    serde_json::to_vec(&Message { release: RELEASE.into(), sources, content }).map_err(Error::other)
}

pub fn unpack<T: DeserializeOwned>(bytes: &[u8], registry: &Registry) -> Result<T> {
    let Message { release, sources, content } =
        serde_json::from_slice(bytes).map_err(|cause| Error::caused(ErrorKind::Format, cause))?;
    ensure!(
        release == RELEASE,
        Unsupported,
        "patchframe {RELEASE} cannot work with patchframe {release}; run one release everywhere"
    );
    let mut session = Session { registry: registry.clone(), sources, ..Session::default() };
    session.enter(|| catching("a message is damaged", || session::from_value(&content)))
}
