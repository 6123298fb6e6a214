//! A bucket or a web server, and what is remembered of its objects.

use super::clients::{Blueprint, Client};
use super::location::Answer;
use super::retry::Policy;
use super::threads::Permits;
use super::{Connection, DiskCache};
use crate::error::{Error, Result};
use crate::util::process::PerProcess;
use hashbrown::HashMap;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// At least this many of the latest keys are remembered, and at most twice as many.
const REMEMBERED: usize = 1 << 17;

static STORES: Mutex<BTreeMap<String, Arc<Store>>> = Mutex::new(BTreeMap::new());

pub struct Store {
    /// The scheme, and the bucket or the host.
    pub origin: String,
    blueprint: Arc<Blueprint>,
    /// A child must not share its parent's connections.
    client: PerProcess<OnceLock<Result<Client>>>,
    /// Tells its bytes from those of another endpoint that has a bucket of this name.
    pub identity: String,
    pub cache: DiskCache,
    pub recheck: Duration,
    pub permits: Arc<Permits>,
    /// The latest answer about each key.
    pub answers: PerProcess<Mutex<Latest<Answer>>>,
    /// Whether a listing showed a key to be a folder, and when.
    pub listed: PerProcess<Mutex<Latest<(bool, Instant)>>>,
}

impl Store {
    pub fn at(origin: &str) -> Result<Arc<Self>> {
        let mut stores = STORES.lock();
        if !stores.contains_key(origin) {
            stores.insert(origin.to_owned(), Self::new(origin, &Connection::to(origin))?);
        }
        Ok(Arc::clone(&stores[origin]))
    }

    pub fn install(origin: &str, settings: &Connection) -> Result {
        let store = Self::new(origin, settings)?;
        STORES.lock().insert(origin.to_owned(), store);
        Ok(())
    }

    fn new(origin: &str, settings: &Connection) -> Result<Arc<Self>> {
        let Connection { timeout, retries, patience, .. } = *settings;
        let policy = Policy { timeout, retries, patience, has_worked: Arc::default() };
        let blueprint = Blueprint::new(origin, &settings.options, policy)?;
        let store = Self {
            origin: origin.to_owned(),
            identity: format!("{origin} {}", blueprint.settings.whereabouts()),
            blueprint: Arc::new(blueprint),
            client: PerProcess::new(),
            cache: settings.cache.clone().map_or_else(DiskCache::shared, Ok)?,
            recheck: settings.recheck,
            permits: Permits::new(settings.requests),
            answers: PerProcess::new(),
            listed: PerProcess::new(),
        };
        store.client()?;
        Ok(Arc::new(store))
    }

    pub fn client(&self) -> Result<&Client> {
        self.client.get_or_init(|| Client::new(&self.blueprint)).as_ref().map_err(Error::clone)
    }

    pub fn is_web(&self) -> bool {
        self.origin.starts_with("http")
    }
}

/// A map from keys that forgets those that were put in longest ago.
pub struct Latest<T> {
    new: HashMap<String, T>,
    old: HashMap<String, T>,
}

impl<T> Latest<T> {
    pub fn get(&self, key: &str) -> Option<&T> {
        self.new.get(key).or_else(|| self.old.get(key))
    }

    pub fn insert(&mut self, key: &str, value: T) {
        if self.new.len() >= REMEMBERED {
            self.old = std::mem::take(&mut self.new);
        }
        self.new.insert(key.to_owned(), value);
    }

    pub fn remove(&mut self, key: &str) {
        self.new.remove(key);
        self.old.remove(key);
    }
}

impl<T> Default for Latest<T> {
    fn default() -> Self {
        Self { new: HashMap::new(), old: HashMap::new() }
    }
}
