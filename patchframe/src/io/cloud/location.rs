//! One key of one store, and the question of what is there.

use super::cache::{BLOCK, REQUEST_BLOCKS};
use super::clients::Failed;
use super::no_ranges::Download;
use super::refusal::{BAD_RANGE, NOT_FOUND, explained};
use super::store::Store;
use super::{signing, threads};
use crate::error::{Result, error};
use crate::io::storage::{Age, Stamp};
use crate::util::url::{self, Secrets, is_url};
use bytes::Bytes;
use object_store::path::Path as Key;
use object_store::{GetOptions, ObjectMeta, ObjectStore};
use sha2::{Digest, Sha256};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::path::Path;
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
    /// Present if the server serves no ranges, so that readers take turns to download it all.
    pub downloading: Option<Arc<tokio::sync::Mutex<()>>>,
}

/// A range of an object.
pub struct Received {
    pub meta: ObjectMeta,
    pub bytes: Bytes,
    /// Present if the server ignored the range, with the whole object if that was received.
    pub whole: Option<Option<File>>,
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

/// The time of modification counts whole seconds, so the ETag is what tells versions apart.
pub fn stamp_of(meta: &ObjectMeta) -> Stamp {
    let version = match &meta.e_tag {
        Some(etag) => Some(u128::from(digest(etag))),
        None => meta.last_modified.timestamp().try_into().ok().filter(|&seconds| seconds > 0),
    };
    Stamp { len: meta.size, version }
}

fn digest(text: &str) -> u64 {
    u64::from_le_bytes(Sha256::digest(text).as_chunks().0[0])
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
        let is_held = match self.known(Duration::MAX) {
            Some(last) => self.store.cache.holds((last.id, 0)),
            None => self.store.cache.has_met(self.name()),
        };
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

    /// The same in every process, and for every version.
    fn name(&self) -> u64 {
        digest(&format!("{}\n{}", self.store.identity, self.key))
    }

    /// Asks with a range, which costs no more than `HEAD`, and which a signed URL allows.
    async fn probe(self, lead: u64) -> Result<Option<Version>> {
        if self.key.is_empty() {
            return Ok(None);
        }
        let mut got = self.get(0..lead, None).await;
        // An empty object has no range to give, and nor has a folder.
        if got.as_ref().is_err_and(|it| it.status == Some(BAD_RANGE)) {
            match self.head().await {
                Ok(Some(meta)) if meta.size == 0 => {
                    got = Ok(Received { meta, bytes: Bytes::new(), whole: None });
                }
                Ok(None) => return Ok(None),
                _ => {}
            }
        }
        let Received { meta, bytes, whole } = match got {
            Err(failed) if failed.status == Some(NOT_FOUND) => return Ok(None),
            got => got?,
        };
        let stamp = stamp_of(&meta);
        // With nothing to tell its versions by, no bytes from an earlier opening can be trusted.
        let version = stamp.version.unwrap_or_else(|| RandomState::new().hash_one(0).into());
        let version = digest(&format!("{} {version}", stamp.len));
        let id = (u128::from(self.name()) << 64) | u128::from(version);
        match &whole {
            Some(Some(file)) => self.store.cache.keep_file(id, file, stamp.len)?,
            _ => self.store.cache.keep((id, 0), &bytes, stamp.len),
        }
        let downloading = whole.map(|_| Arc::default());
        Ok(Some(Version { stamp, etag: meta.e_tag.map(Into::into), id, downloading }))
    }

    /// What the store says is here now.
    pub async fn head(&self) -> Result<Option<ObjectMeta>> {
        match self.send(GetOptions::new().with_head(true)).await {
            Err(failed) if failed.status == Some(NOT_FOUND) => Ok(None),
            got => Ok(Some(got?.0)),
        }
    }

    pub async fn get(&self, range: Range<u64>, etag: Option<&str>) -> Result<Received, Failed> {
        let mut options = GetOptions::new().with_range(Some(range.clone())).with_if_match(etag);
        let cache = self.store.cache.clone();
        let download = Arc::new(Download { range, cache, whole: OnceLock::new() });
        options.extensions.insert(Arc::clone(&download));
        let (meta, bytes) = self.send(options).await?;
        let whole = Arc::into_inner(download).and_then(|download| download.whole.into_inner());
        Ok(Received { meta, bytes, whole })
    }

    async fn send(&self, mut options: GetOptions) -> Result<(ObjectMeta, Bytes), Failed> {
        if self.store.is_web() {
            let address = signing::address(&url::joined(&self.store.origin, &self.key))?;
            options.extensions.insert(address);
        }
        self.call(|store, key| async move {
            let answer = store.get_opts(&key, options).await?;
            Ok((answer.meta.clone(), answer.bytes().await?))
        })
        .await
    }

    /// Makes a request about this key. A web server's has an address in its place.
    pub async fn call<T, F: Future<Output = object_store::Result<T>>>(
        &self,
        request: impl FnOnce(Arc<dyn ObjectStore>, Key) -> F,
    ) -> Result<T, Failed> {
        let key = Key::parse(if self.store.is_web() { "" } else { &self.key });
        let key = key.map_err(|cause| explained(&cause.into()))?;
        self.store.client()?.call(|store| request(store, key)).await
    }

    /// Like [`call`](Self::call), and waits for room and for the answer.
    pub fn wait<T: Send + 'static, F: Future<Output = object_store::Result<T>> + Send>(
        &self,
        request: impl FnOnce(Arc<dyn ObjectStore>, Key) -> F + Send + 'static,
    ) -> Result<T, Failed> {
        let (_permit, here) = (self.store.permits.take(), self.clone());
        threads::wait(async move { Ok(here.call(request).await) })?
    }
}
