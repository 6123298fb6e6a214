//! A server that answers a request for a range with the whole file.

use super::DiskCache;
use super::refusal::Refusal;
use super::transport::{Body, Failure};
use crate::error::{Error, error};
use object_store::client::HttpResponse;
use object_store::{HeaderMap, HeaderValue};
use reqwest::StatusCode;
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::sync::OnceLock;

/// Goes with each request for a range.
#[derive(Debug)]
pub struct Download {
    pub range: Range<u64>,
    pub cache: DiskCache,
    /// Set if the server ignored the range: to the whole file, if that had to be received.
    pub whole: OnceLock<Option<File>>,
}

impl Download {
    /// Makes of `answer` the one that was asked for.
    pub async fn as_range(
        &self,
        mut answer: HttpResponse,
        mut body: Body,
    ) -> Result<HttpResponse, Failure> {
        let (Range { start, end }, headers) = (self.range.clone(), answer.headers());
        let declared = headers.get("content-length").and_then(|it| it.to_str().ok()?.parse().ok());
        self.check_fits(declared.unwrap_or(0))?;
        // The rest can wait until it is needed, if it can then be told to be of the same file.
        let is_known = declared.is_some_and(|len| len <= end || has_version(headers));
        let file = (start > 0 || !is_known).then(|| self.cache.scratch()).transpose();
        let (mut file, mut bytes, mut len) = (file.map_err(Failure::lasting)?, Vec::new(), 0);
        while let Some(piece) = body.next().await? {
            let within = |at: u64| at.saturating_sub(len).min(piece.len() as u64) as usize;
            bytes.extend_from_slice(&piece[within(start)..within(end)]);
            len += piece.len() as u64;
            self.check_fits(len)?;
            match &mut file {
                Some(file) => file.write_all(&piece).map_err(|cause| {
                    Failure::lasting(error!(Io, "the download cannot be kept: {cause}"))
                })?,
                None if len > end => break,
                None => {}
            }
        }
        if bytes.is_empty() {
            return Err(Failure::lasting(Refusal::of_range()));
        }
        let last = start + bytes.len() as u64 - 1;
        let range = format!("bytes {start}-{last}/{}", declared.unwrap_or(len));
        let range = HeaderValue::try_from(range).map_err(Failure::lasting)?;
        answer.headers_mut().insert("content-range", range);
        answer.headers_mut().insert("content-length", bytes.len().into());
        (*answer.status_mut(), *answer.body_mut()) = (StatusCode::PARTIAL_CONTENT, bytes.into());
        _ = self.whole.set(file);
        Ok(answer)
    }

    /// A file that the cache cannot keep would be downloaded again for every read.
    fn check_fits(&self, len: u64) -> Result<(), Failure> {
        if len <= self.cache.capacity() / 2 {
            return Ok(());
        }
        let too_large: Error = error!(
            Limit,
            "the server does not serve ranges of bytes, and the file would take more than half of \
             the disk cache; download it, or raise PATCHFRAME_CACHE_BYTES"
        );
        Err(Failure::lasting(too_large))
    }
}

fn has_version(headers: &HeaderMap) -> bool {
    headers.contains_key("etag") || headers.contains_key("last-modified")
}
