//! Reads ranges of one version of an object.

use super::cache::{BLOCK, Flight, REQUEST_BLOCKS};
use super::location::{Location, Received, Version, stamp_of};
use super::refusal::{BAD_RANGE, NOT_FOUND, PRECONDITION_FAILED};
use super::threads;
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::io::storage::{Age, Stamp};
use bytes::Bytes;
use futures_util::future::OptionFuture;
use parking_lot::Mutex;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// The most of one read that is in flight at once, which bounds the memory that it adds.
const WINDOW_BYTES: usize = 64 << 20;

/// An object as it was when it was opened. No byte of another version is ever read through it.
#[derive(Clone)]
pub struct Object(Arc<Shared>);

struct Shared {
    location: Location,
    version: Version,
    /// The blocks that the last read had to ask for.
    last_miss: Mutex<Range<u64>>,
}

fn changed() -> Error {
    error!(Changed, "the object has been replaced or removed since it was opened")
}

impl Object {
    pub fn find(url: &Path, age: Age) -> Result<Option<Self>> {
        let location = Location::of(url)?;
        Ok(location.look(age, BLOCK)?.map(|version| Self::new(location, version)))
    }

    pub(super) fn new(location: Location, version: Version) -> Self {
        Self(Arc::new(Shared { location, version, last_miss: Mutex::new(0..1) }))
    }

    pub fn stamp(&self) -> Stamp {
        self.0.version.stamp
    }

    pub(super) fn id(&self) -> u128 {
        self.0.version.id
    }

    pub(super) fn location(&self) -> &Location {
        &self.0.location
    }

    /// Fails unless the store has lately confirmed this version.
    pub fn check(&self) -> Result {
        let now = self.location().look(Age::Recent, 1)?;
        now.filter(|now| now.stamp == self.stamp()).map(drop).ok_or_else(changed)
    }

    /// The blocks that hold the part of `range` that is in the object.
    pub(super) fn blocks(&self, range: Range<u64>) -> Range<u64> {
        let end = range.end.min(self.stamp().len);
        if range.start < end { range.start / BLOCK..end.div_ceil(BLOCK) } else { 0..0 }
    }

    /// Fills `out` from byte `at`. All of that is in the object.
    pub fn read_at(&self, at: u64, out: &mut [u8]) -> Result {
        let mut windows = (at..).step_by(WINDOW_BYTES).zip(out.chunks_mut(WINDOW_BYTES));
        windows.try_for_each(|(at, out)| self.read_window(at, out))
    }

    fn read_window(&self, mut at: u64, mut out: &mut [u8]) -> Result {
        let (cache, end) = (&self.location().store.cache, at + out.len() as u64);
        // The reader keeps its own flights, so it gets their bytes however small the cache is.
        let mut own: Vec<Arc<Flight>> = Vec::new();
        while at < end {
            let (block, inside) = (at / BLOCK, at % BLOCK);
            let (key, count) = ((self.id(), block), (BLOCK - inside).min(end - at) as usize);
            let mine = own.iter().find(|flight| flight.blocks.contains(&block)).cloned();
            if mine.is_some() || !cache.read(key, inside, &mut out[..count])? {
                let Some(flight) = mine.or_else(|| cache.flight(key)) else {
                    // Its flight has landed since the look at the cache.
                    if cache.holds(key) {
                        continue;
                    }
                    let blocks = self.with_read_ahead(self.blocks(at..end));
                    self.request(blocks, &|| false, &mut |flight| own.push(Arc::clone(flight)));
                    continue;
                };
                let bytes = flight.bytes.wait().as_ref().map_err(Error::clone)?;
                let from = (at - flight.blocks.start * BLOCK) as usize;
                out[..count].copy_from_slice(&bytes[from..from + count]);
            }
            (at, out) = (at + count as u64, &mut out[count..]);
        }
        Ok(())
    }

    /// A parser that walks through a file gets twice as much with each request.
    fn with_read_ahead(&self, blocks: Range<u64>) -> Range<u64> {
        let mut last = self.0.last_miss.lock();
        let ahead = if blocks.start == last.end { 2 * (last.end - last.start) } else { 0 };
        let ahead = ahead.min(REQUEST_BLOCKS).min(self.location().store.cache.blocks_ahead());
        let end = (blocks.start + ahead).min(self.stamp().len.div_ceil(BLOCK));
        *last = blocks.start..blocks.end.max(end);
        last.clone()
    }

    /// Asks for those of `blocks` that are missing, and waits only for room to send each request.
    pub(super) fn request(
        &self,
        mut blocks: Range<u64>,
        stop: &dyn Fn() -> bool,
        begun: &mut dyn FnMut(&Arc<Flight>),
    ) {
        let store = &self.location().store;
        while let Some(first) = store.cache.first_missing(self.id(), blocks.clone())
            && !stop()
        {
            let permit = store.permits.take();
            blocks.start = first;
            let Some(flight) = store.cache.claim(self.id(), blocks.clone()) else { continue };
            blocks.start = flight.blocks.end;
            begun(&flight);
            let (object, len) = (self.clone(), self.stamp().len);
            let range = flight.blocks.start * BLOCK..len.min(flight.blocks.end * BLOCK);
            threads::spawn(self.clone().fetch(range), move |outcome| {
                // The next check must ask, so that cached blocks stop being read too.
                if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Changed) {
                    object.location().forget();
                }
                object.location().store.cache.land(object.id(), &flight, outcome, len);
                drop(permit);
            });
        }
    }

    async fn fetch(self, range: Range<u64>) -> Result<Bytes> {
        let (Version { etag, downloading, .. }, cache) =
            (&self.0.version, &self.location().store.cache);
        let _turn = OptionFuture::from(downloading.as_ref().map(|turns| turns.lock())).await;
        if downloading.is_some()
            && let Some(bytes) = self.cached(range.clone())?
        {
            return Ok(bytes);
        }
        // A weak ETag matches nothing, and a server may ignore the condition: both are met below.
        let strong = etag.as_deref().filter(|etag| !etag.starts_with("W/"));
        let got = self.location().get(range.clone(), strong).await;
        let Received { meta, bytes, whole } = got.map_err(|failed| match failed.status {
            Some(NOT_FOUND | PRECONDITION_FAILED | BAD_RANGE) => changed(),
            _ => failed.error,
        })?;
        if stamp_of(&meta) != self.stamp() {
            return Err(changed());
        }
        if let Some(file) = whole.flatten() {
            cache.keep_file(self.id(), &file, meta.size)?;
        }
        let (sent, due) = (bytes.len() as u64, range.end - range.start);
        ensure!(sent == due, Io, "the server sent {sent} bytes of a range of {due}");
        Ok(bytes)
    }

    /// `range`, which begins with a block, if the cache has it all.
    fn cached(&self, range: Range<u64>) -> Result<Option<Bytes>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        for (block, out) in (range.start / BLOCK..).zip(bytes.chunks_mut(BLOCK as usize)) {
            if !self.location().store.cache.read((self.id(), block), 0, out)? {
                return Ok(None);
            }
        }
        Ok(Some(bytes.into()))
    }
}
