//! One key of one store, and the question of what is there.

use super::cache::{BLOCK, REQUEST_BLOCKS};
use super::store::Store;
use super::transport::{BAD_RANGE, NOT_FOUND, WHOLE_FILE, explained, status};
use super::{signing, threads};
use crate::error::{Result, error};
use crate::io::storage::{Age, Stamp};
use crate::util::url::{self, Secrets, is_url};
use bytes::Bytes;
use object_store::path::Path as Key;
use object_store::{GetOptions, ObjectMeta};
use sha2::{Digest, Sha256};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// Opening a file asks after it several times, and one answer serves them all.
const FRESH: Duration = Duration::from_secs(1);

/// What the store said is at a key, and when. Empty while the request is in flight.
pub type Answer = Arc<OnceLock<(Result<Option<Version>>, Instant)>>;

/// One version of one object.
#[derive(Clone)]
pub struct Version {
    pub stamp: Stamp,
    pub etag: Option<Arc<str>>,
    /// Names its blocks in the cache.
    pub id: u128,
}

#[derive(Clone)]
pub struct Location {
    pub store: Arc<Store>,
    pub key: String,
}

/// The origin and the key of a URL that holds no credentials.
pub fn parse(url: &Path) -> Result<(String, String)> {
    let malformed = || error!(InvalidArgument, "expected a URL such as s3://bucket/key");
    let is_sound = is_url(url) && url.to_str().is_some();
    let text = &is_sound.then(|| url::text(url)).ok_or_else(malformed)?;
    if !Secrets::of(text).are_absent() {
        return Err(signing::refusal(url));
    }
    url::split(text).map(|(origin, key)| (origin.to_owned(), key)).ok_or_else(malformed)
}

/// A number that no other call gives.
pub fn serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Relaxed)
}

/// The time of modification counts whole seconds, so the ETag is what tells versions apart.
pub fn stamp_of(meta: &ObjectMeta) -> Stamp {
    let version = match &meta.e_tag {
        Some(etag) => Some(u128::from(digest(etag) as u64)),
        None => meta.last_modified.timestamp().try_into().ok().filter(|&seconds| seconds > 0),
    };
    Stamp { len: meta.size, version }
}

fn digest(text: &str) -> u128 {
    u128::from_le_bytes(Sha256::digest(text).as_chunks().0[0])
}

impl Location {
    pub fn of(url: &Path) -> Result<Self> {
        let (origin, key) = parse(url)?;
        Ok(Self { store: Store::at(&origin)?, key })
    }

    pub fn child(&self, name: &str) -> Self {
        let key = if self.key.is_empty() { name.into() } else { format!("{}/{name}", self.key) };
        Self { store: Arc::clone(&self.store), key }
    }

    pub fn most_age(&self, age: Age) -> Duration {
        match age {
            Age::Fresh => self.store.recheck.min(FRESH),
            Age::Recent => self.store.recheck,
            #[cfg(feature = "zarr")]
            Age::Since(opened) => self.store.recheck.min(opened.elapsed() + FRESH),
        }
    }

    /// The object that is here, if any. A request for that brings its first `lead` bytes too.
    pub fn look(&self, age: Age, lead: u64) -> Result<Option<Version>> {
        self.ask(self.most_age(age), lead).wait().0.clone()
    }

    /// Like [`look`](Self::look), but waits only for room to send the request.
    pub fn ask(&self, most_age: Duration, lead: u64) -> Answer {
        let usable = |answer: &&Answer| {
            let life = |said: &Result<_>| if said.is_ok() { most_age } else { most_age.min(FRESH) };
            answer.get().is_none_or(|(said, at)| at.elapsed() < life(said))
        };
        if let Some(answer) = self.store.answers.lock().get(&self.key).filter(usable) {
            return Arc::clone(answer);
        }
        let is_held =
            self.known(Duration::MAX).is_some_and(|last| self.store.cache.holds((last.id, 0)));
        let lead = if is_held { 1 } else { lead.clamp(1, REQUEST_BLOCKS * BLOCK) };
        let (permit, mut answers) = (self.store.permits.take(), self.store.answers.lock());
        if let Some(answer) = answers.get(&self.key).filter(usable) {
            return Arc::clone(answer);
        }
        let answer = Answer::default();
        answers.insert(&self.key, Arc::clone(&answer));
        drop(answers);
        let (promised, here, began) = (Arc::clone(&answer), self.clone(), Instant::now());
        threads::spawn(self.clone().probe(lead), move |said| {
            // Only a failure that took long is worth giving to the next who asks.
            if said.is_err() && began.elapsed() < FRESH {
                here.forget();
            }
            _ = promised.set((said, Instant::now()));
            drop(permit);
        });
        answer
    }

    /// The version that was seen here no longer than `most_age` ago. Makes no request.
    pub fn known(&self, most_age: Duration) -> Option<Version> {
        let answers = self.store.answers.lock();
        let (said, _) = answers.get(&self.key)?.get().filter(|(_, at)| at.elapsed() < most_age)?;
        said.as_ref().ok()?.clone()
    }

    pub fn forget(&self) {
        self.store.answers.lock().remove(&self.key);
    }

    /// Asks with a range, which costs no more than `HEAD`, and which a signed URL allows.
    async fn probe(self, lead: u64) -> Result<Option<Version>> {
        if self.key.is_empty() {
            return Ok(None);
        }
        let mut got = self.get(GetOptions::new().with_range(Some(0..lead))).await;
        // An empty object has no range to give.
        if got.as_ref().is_err_and(|it| matches!(status(it), Some(BAD_RANGE | WHOLE_FILE))) {
            let head = self.get(GetOptions::new().with_head(true)).await;
            got = head.ok().filter(|(meta, _)| meta.size == 0).map_or(got, Ok);
        }
        let (meta, bytes) = match got {
            Ok(got) => got,
            Err(failure) if status(&failure) == Some(NOT_FOUND) => return Ok(None),
            Err(failure) => return Err(explained(&failure)),
        };
        let stamp = stamp_of(&meta);
        // With nothing to tell its versions by, no bytes from an earlier opening can be trusted.
        let version = stamp.version.unwrap_or_else(|| serial().into());
        let id = digest(&format!("{} {} {version} {}", self.store.identity, stamp.len, self.key));
        self.store.cache.keep((id, 0), &bytes, stamp.len);
        Ok(Some(Version { stamp, etag: meta.e_tag.map(Into::into), id }))
    }

    pub async fn get(&self, mut options: GetOptions) -> object_store::Result<(ObjectMeta, Bytes)> {
        let key = if self.store.is_web() {
            options
                .extensions
                .insert(signing::address(&url::joined(&self.store.origin, &self.key)));
            Key::default()
        } else {
            Key::parse(&self.key)?
        };
        let unusable = |error| object_store::Error::Generic { store: "", source: Box::new(error) };
        let answer = self.store.client().map_err(unusable)?.get_opts(&key, options).await?;
        Ok((answer.meta.clone(), answer.bytes().await?))
    }
}
