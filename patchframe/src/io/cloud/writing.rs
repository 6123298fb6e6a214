//! Puts objects in a bucket, and removes them. An object appears whole or not at all.

use super::clients::Failed;
use super::location::Location;
use super::refusal::{CONFLICT, NOT_FOUND, NOT_IMPLEMENTED, PRECONDITION_FAILED};
use super::threads;
use super::transport::Writing;
use crate::error::{ErrorKind, Result, ensure};
use crate::io::place;
use bytes::Bytes;
use object_store::{MultipartUpload, ObjectStoreExt, PutMode, PutOptions, UpdateVersion};
use std::collections::VecDeque;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, mpsc};
use tokio::sync::Mutex;

/// Anything larger goes in parts of at least this size.
const PART_BYTES: u64 = 8 << 20;
/// As S3 allows.
const MOST_PARTS: u64 = 10_000;
const PARTS_AT_ONCE: usize = 4;

/// What was at a URL at one moment: one version of an object, or nothing.
#[derive(Clone, PartialEq)]
pub struct Seen(Option<UpdateVersion>);

impl Seen {
    pub fn now(url: &Path) -> Result<Self> {
        let here = writable(url)?;
        let _permit = here.store.permits.take();
        let meta = threads::wait({
            let here = here.clone();
            async move { here.head().await }
        })?;
        // What is read from now on is no older.
        here.forget();
        Ok(Self(meta.map(|meta| UpdateVersion { e_tag: meta.e_tag, version: meta.version })))
    }
}

fn writable(url: &Path) -> Result<Location> {
    place::ensure_writable(url)?;
    let here = Location::of(url)?;
    ensure!(!here.key.is_empty(), InvalidArgument, "this names a bucket, and no file in it");
    Ok(here)
}

/// Has the next look at `url` ask the store.
pub fn forget(url: &Path) {
    if let Ok(here) = Location::of(url) {
        here.forget();
        here.store.listed.lock().remove(&here.key);
    }
}

/// Puts the `len` bytes of `content` at `url`, in place of anything there.
pub fn put(url: &Path, content: &mut dyn Read, len: u64) -> Result {
    let here = writable(url)?;
    let written = match len <= PART_BYTES {
        true => {
            next_part(content, len).and_then(|all| Ok(put_whole(&here, all, PutMode::Overwrite)?))
        }
        false => put_in_parts(&here, content, len),
    };
    forget(url);
    written
}

/// Puts `bytes` at `url` in place of what was `seen`. False if another writer has come between.
pub fn replace(url: &Path, bytes: &[u8], seen: &Seen) -> Result<bool> {
    let (here, payload) = (writable(url)?, Bytes::copy_from_slice(bytes));
    let mode = seen.0.clone().map_or(PutMode::Create, PutMode::Update);
    let written = match put_whole(&here, payload.clone(), mode) {
        // A store that takes no conditions leaves a moment between the look and the write.
        Err(failed) if failed.status == Some(NOT_IMPLEMENTED) && Seen::now(url)? == *seen => {
            put_whole(&here, payload, PutMode::Overwrite)
        }
        written => written,
    };
    forget(url);
    let Err(failed) = written else { return Ok(true) };
    let is_refused =
        matches!(failed.status, Some(NOT_FOUND | CONFLICT | PRECONDITION_FAILED | NOT_IMPLEMENTED));
    if !is_refused || Seen::now(url)? == *seen {
        return Err(failed.error);
    }
    // An attempt whose answer was lost may be what came between.
    loop {
        match place::read(url) {
            Err(error) if error.kind() == ErrorKind::Changed => forget(url),
            now => return Ok(now? == bytes),
        }
    }
}

fn put_whole(here: &Location, bytes: Bytes, mode: PutMode) -> Result<(), Failed> {
    let mut options = PutOptions::from(mode);
    options.extensions.insert(Writing);
    here.wait(
        |store, key| async move { store.put_opts(&key, bytes.into(), options).await.map(drop) },
    )
}

fn next_part(content: &mut dyn Read, len: u64) -> Result<Bytes> {
    let mut part = vec![0; len as usize];
    content.read_exact(&mut part)?;
    Ok(part.into())
}

type Upload = Arc<Mutex<Box<dyn MultipartUpload>>>;

fn put_in_parts(here: &Location, content: &mut dyn Read, len: u64) -> Result {
    let upload = here.wait(|store, key| async move { store.put_multipart(&key).await })?;
    let upload: Upload = Arc::new(upload.into());
    let own = Arc::clone(&upload);
    let complete = |()| Ok(here.wait(|_, _| async move { own.lock().await.complete().await })?);
    send_parts(here, &upload, content, len).and_then(complete).map(drop).inspect_err(|_| {
        _ = here.wait(|_, _| async move { upload.lock().await.abort().await });
    })
}

fn send_parts(here: &Location, upload: &Upload, content: &mut dyn Read, len: u64) -> Result {
    let (size, mut sending) = (PART_BYTES.max(len.div_ceil(MOST_PARTS)), VecDeque::new());
    let outcome = |sent: mpsc::Receiver<Result>| sent.recv().expect("`spawn` gives an outcome");
    let send = |start: u64| {
        sending.pop_front_if(|_| start / size >= PARTS_AT_ONCE as u64).map_or(Ok(()), outcome)?;
        let part = next_part(content, size.min(len - start))?;
        // Parts are numbered in the order of these calls.
        let part = upload.try_lock().expect("no request holds it").put_part(part.into());
        let ((done, sent), permit, here) =
            (mpsc::channel(), here.store.permits.take(), here.clone());
        threads::spawn(async move { Ok(here.call(|_, _| part).await?) }, move |outcome| {
            drop((permit, done.send(outcome)));
        });
        sending.push_back(sent);
        Ok(())
    };
    let begun = (0..len).step_by(size as usize).try_for_each(send);
    // A part that arrived after the upload was given up would stay.
    Vec::from_iter(sending.into_iter().map(outcome)).into_iter().fold(begun, Result::and)
}

/// The objects that lie directly in `folder`, each with its age.
#[cfg(feature = "parquet")]
pub fn ages(folder: &Path) -> Result<Vec<(String, std::time::Duration)>> {
    let listing = Location::of(folder)?
        .wait(|store, key| async move { store.list_with_delimiter(Some(&key)).await })?;
    let age = |object: object_store::ObjectMeta| {
        let age = std::time::SystemTime::from(object.last_modified).elapsed().unwrap_or_default();
        Some((object.location.filename()?.to_owned(), age))
    };
    Ok(listing.objects.into_iter().filter_map(age).collect())
}

#[cfg(any(feature = "npy", feature = "parquet"))]
pub fn remove(url: &Path) -> Result {
    let removed = writable(url)?.wait(|store, key| async move { store.delete(&key).await });
    forget(url);
    Ok(removed?)
}

/// Removes every object below `folder`.
#[cfg(feature = "zarr")]
pub fn remove_all(folder: &Path) -> Result {
    use futures_util::{StreamExt, TryStreamExt, stream};
    let here = writable(folder)?;
    let removed: Vec<_> = here.wait(|store, key| async move {
        let keys: Vec<_> = store.list(Some(&key)).map_ok(|it| it.location).try_collect().await?;
        store.delete_stream(stream::iter(keys).map(Ok).boxed()).try_collect().await
    })?;
    removed.iter().for_each(|key| here.store.answers.lock().remove(key.as_ref()));
    forget(folder);
    Ok(())
}
