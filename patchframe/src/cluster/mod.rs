//! Runs [`map_field`](crate::Dataset::map_field), [`offload_with`](crate::Dataset::offload_with)
//! and queries on Apache DataFusion Ballista.
//!
//! Only descriptors, plans and the names of functions travel. Each executor opens the files itself,
//! so all must see them at the same paths or URLs.
//!
//! ```
//! use patchframe::cluster::{Cluster, Executor, Scheduler};
//! use patchframe::prelude::*;
//! use patchframe::query::Engine;
//! use patchframe::{Function, Job, Registry};
//!
//! const SQUARE: Function<i64, i64> = Function::new("example.square", |n: i64| n * n);
//!
//! #[derive(Schema)]
//! struct Side { side: i64 }
//! #[derive(Schema)]
//! struct Area { area: i64 }
//!
//! // Each of these would be a program of its own.
//! let scheduler = Scheduler::new().port(0).start()?;
//! let cluster = Cluster::connect(scheduler.address())?;
//! let _executor = Executor::new(&cluster).registry(Registry::new().function(SQUARE)).start()?;
//!
//! let sides = Dataset::from_rows((0..100).map(|side| Side { side }))?;
//! let job = Job::new().on(&cluster);
//! let areas = sides.map_field(|c| Cols::<Area> { area: c.side.call(SQUARE) }, &job)?;
//! assert_eq!(areas.defer().on(&Engine::cluster(&cluster)).scalar(|c| c.area.max())?, 9801);
//! # Ok::<(), patchframe::Error>(())
//! ```
//!
//! # The secret
//!
//! All traffic is encrypted, and every port refuses a caller that lacks the cluster's secret. That
//! is in `~/.config/patchframe/cluster-secret`, or the file that the environment variable
//! `PATCHFRAME_CLUSTER_SECRET_FILE` names. The first scheduler makes it, for its user alone to
//! read. Copy it to each other machine.

mod callers;
mod client;
mod codec;
mod executor;
mod membership;
mod plan;
mod pool;
mod request;
mod runner;
mod scheduler;
mod secret;
mod server;
mod tasks;
mod tls;

pub use executor::Executor;
pub use scheduler::Scheduler;
pub use server::Server;

use crate::error::{Error, Result, error};
use crate::query::Engine;
use crate::query::fusion::runtime::wait;
use parking_lot::Mutex;
use secret::Secret;
use std::collections::BTreeMap;
use std::error::Error as _;
use std::fmt::Display;
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use tls::Tls;

/// A plan is cut into a partition for each core, and the caller holds them all.
const MOST_CORES: usize = 1 << 16;

/// The way to a scheduler. Work that is sent there waits until it has an executor.
#[derive(Clone, Debug)]
#[must_use]
pub struct Cluster {
    scheduler: SocketAddr,
    tls: Tls,
    cores: usize,
    tasks: Arc<Mutex<BTreeMap<SocketAddr, u64>>>,
}

impl Cluster {
    /// The cluster whose scheduler listens at `address`, such as `"127.0.0.1:50050"`.
    ///
    /// # Errors
    /// If nothing listens there, or this user's [secret](self#the-secret) is not the scheduler's.
    pub fn connect(address: impl ToSocketAddrs + Display) -> Result<Self> {
        let scheduler = TcpStream::connect(&address).and_then(|stream| stream.peer_addr());
        let with_context = |error: Error| error.about(format_args!("the scheduler at {address}"));
        let (scheduler, path) =
            (scheduler.map_err(|cause| with_context(cause.into()))?, secret::path()?);
        let tls = Tls::new(&Secret::read(&path)?)?;
        let endpoint = tls.endpoint(scheduler).map_err(Error::other)?;
        wait(async move { Ok(endpoint.connect().await) })?.map_err(|cause| {
            let causes = std::iter::successors(cause.source(), |&cause| cause.source());
            with_context(error!(
                Io,
                "it does not hold the secret in {} ({}); copy the scheduler's file there",
                path.display(),
                causes.last().unwrap_or(&cause)
            ))
        })?;
        Ok(Self { scheduler, tls, cores: 16, tasks: Arc::default() })
    }

    /// How many cores to keep busy: give the total of the executors'. The default is 16, and
    /// the most 65,536.
    pub fn cores(self, cores: usize) -> Self {
        Self { cores: cores.clamp(1, MOST_CORES), ..self }
    }

    /// How many partitions of [`Job`](crate::Job)s each executor has finished for this value and
    /// its clones, by its [`address`](Server::address).
    pub fn partitions_done(&self) -> BTreeMap<SocketAddr, u64> {
        self.tasks.lock().clone()
    }
}

impl Engine {
    /// Like [`datafusion`](Self::datafusion), on the executors of `cluster`, with their memory and
    /// disks. Steps that cannot be lowered run here. Rows that executors read are not counted.
    pub fn cluster(cluster: &Cluster) -> Self {
        let mut engine = Self::datafusion();
        engine.settings.remote = Some(Arc::new(cluster.clone()));
        engine
    }
}
