//! What the serde impls of one description share. Serde passes no context, so the thread holds it.

use crate::deferred::Registry;
use crate::error::{Error, ErrorKind, Result};
use crate::source::{Descriptor, Item, ItemKey, Opener, SourceId};
use hashbrown::HashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Changes the path of each array's file as it is written or read.
pub type Relocate = Arc<dyn Fn(&Path) -> PathBuf + Send + Sync>;

#[derive(Clone, Default)]
pub struct Session {
    pub registry: Registry,
    pub relocate: Option<Relocate>,
    /// Whether the result is thrown away, so that plain values need not be written.
    pub is_trial: bool,
    /// Each once. Columns name them by position.
    pub sources: Vec<Descriptor>,
    pub numbers: HashMap<SourceId, usize>,
    pub openers: HashMap<usize, Arc<dyn Opener>>,
    pub steps: HashMap<usize, crate::source::derived::AnyStep>,
    /// So that columns which shared an item share it again.
    pub items: HashMap<(usize, ItemKey), Item>,
    /// The items that have been written, once for each column that has them.
    pub written: Vec<Item>,
    /// The error that serde is carrying out as text.
    pub fault: Option<Error>,
}

thread_local! {
    static CURRENT: RefCell<Session> = RefCell::default();
}

impl Session {
    /// Does `work` in this session, and gives the session as it ends.
    pub fn run<T>(mut self, work: impl FnOnce() -> Result<T>) -> Result<(T, Self)> {
        Ok((self.enter(work)?, self))
    }

    /// Does `work` in this session, which can be entered again.
    pub fn enter<T>(&mut self, work: impl FnOnce() -> T) -> T {
        struct Entered<'a>(&'a mut Session);
        impl Drop for Entered<'_> {
            fn drop(&mut self) {
                with(|current| std::mem::swap(current, self.0));
            }
        }
        with(|current| std::mem::swap(current, self));
        let _entered = Entered(self);
        work()
    }
}

/// `work` must not run the user's code, which might open a session of its own.
pub fn with<T>(work: impl FnOnce(&mut Session) -> T) -> T {
    CURRENT.with_borrow_mut(work)
}

/// Hands an error to serde as text, and keeps it whole for [`to_value`] or [`from_value`].
pub fn raise<E>(error: Error, custom: fn(String) -> E) -> E {
    let text = error.to_string();
    with(|session| session.fault = Some(error));
    custom(text)
}

fn caught(kind: ErrorKind, cause: serde_json::Error) -> Error {
    with(|session| session.fault.take()).unwrap_or_else(|| Error::caused(kind, cause))
}

pub fn to_value(value: &impl Serialize) -> Result<Value> {
    serde_json::to_value(value).map_err(|cause| caught(ErrorKind::Unsaveable, cause))
}

pub fn from_value<T: DeserializeOwned>(value: &Value) -> Result<T> {
    T::deserialize(value).map_err(|cause| caught(ErrorKind::Format, cause))
}

/// Fails as saving `value` would.
pub fn trial(value: &impl Serialize) -> Result {
    items_of(value).map(drop)
}

/// The items of all the arrays that saving `value` would write, at any depth.
pub fn items_of(value: &impl Serialize) -> Result<Vec<Item>> {
    let write = || {
        let written = serde_json::to_writer(std::io::sink(), value);
        written.map_err(|cause| caught(ErrorKind::Unsaveable, cause))
    };
    Ok(Session { is_trial: true, ..Session::default() }.run(write)?.1.written)
}

/// Implements serde's traits through a type with `write(&Self)` and `read(self)`.
macro_rules! stored_as {
    ($live:ty, $stored:ty) => {
        impl serde::Serialize for $live {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                let raise =
                    |e| $crate::deferred::stored::session::raise(e, serde::ser::Error::custom);
                serde::Serialize::serialize(&<$stored>::write(self).map_err(raise)?, out)
            }
        }

        impl<'de> serde::Deserialize<'de> for $live {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                let raise =
                    |e| $crate::deferred::stored::session::raise(e, serde::de::Error::custom);
                <$stored as serde::Deserialize>::deserialize(from)?.read().map_err(raise)
            }
        }
    };
}
pub(crate) use stored_as;
