//! Ballista's executor, with the user's sources and functions.

use super::Cluster;
use super::codec::Codec;
use super::errand::Worker;
use super::server::{self, Server};
use crate::deferred::Registry;
use crate::error::{Error, Result, bail};
use crate::limits::MESSAGE_BYTES;
use crate::store::PortableStore;
use crate::store::offload::Stores;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

/// Does a cluster's work. It runs only what is built in, and what it is given here.
///
/// ```no_run
/// use patchframe::cluster::{Cluster, Executor};
/// use patchframe::{Function, Registry};
///
/// const SQUARE: Function<i64, i64> = Function::new("example.square", |n: i64| n * n);
///
/// let cluster = Cluster::connect("127.0.0.1:50050")?;
/// Executor::new(&cluster).registry(Registry::new().function(SQUARE)).start()?.wait()?;
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Executor {
    scheduler: SocketAddr,
    host: IpAddr,
    ports: [u16; 2],
    cores: usize,
    folder: PathBuf,
    registry: Registry,
    stores: Stores,
}

impl Executor {
    /// One for `cluster`, on two free ports of 127.0.0.1.
    pub fn new(cluster: &Cluster) -> Self {
        Self {
            scheduler: cluster.scheduler,
            host: Ipv4Addr::LOCALHOST.into(),
            ports: [0, 0],
            cores: 0,
            folder: std::env::temp_dir(),
            registry: Registry::new(),
            stores: Stores::built_in(),
        }
    }

    /// Your sources, formats and functions.
    pub fn registry(self, registry: Registry) -> Self {
        Self { registry, ..self }
    }

    /// Adds a store that [`offload_with`](crate::Dataset::offload_with) may name.
    pub fn store<T: PortableStore>(mut self) -> Self {
        self.stores.add::<T>();
        self
    }

    /// The address at which other machines reach this one. Nothing authenticates them.
    pub fn host(self, host: IpAddr) -> Self {
        Self { host, ..self }
    }

    /// The port that results are fetched from and the one that tasks come to. 0 picks a free one.
    pub fn ports(self, results: u16, tasks: u16) -> Self {
        Self { ports: [results, tasks], ..self }
    }

    /// How many tasks it runs at once. The default, 0, is one for each core.
    pub fn cores(self, cores: usize) -> Self {
        Self { cores, ..self }
    }

    /// Where it keeps results and spills, in place of the system's folder for temporary files.
    pub fn spill_to(self, folder: impl AsRef<Path>) -> Self {
        Self { folder: folder.as_ref().to_owned(), ..self }
    }

    /// Starts it, and returns once the scheduler knows of it. From then on, Ctrl-C and `SIGTERM`
    /// end [`Server::wait`] and not the process.
    ///
    /// # Errors
    /// If it cannot listen at its address, write to its folder or reach the scheduler.
    pub fn start(self) -> Result<Server> {
        let Self { scheduler, host, ports, cores, folder, registry, stores } = self;
        // Ballista announces its ports before it binds them, so it cannot pick free ones itself.
        let held = [server::listen(host, ports[0])?, server::listen(host, ports[1])?];
        let (address, for_tasks) = (held[0].local_addr()?, held[1].local_addr()?);
        let own = tempfile::Builder::new().prefix("patchframe-executor-").tempdir_in(&folder);
        let folder = own.map_err(|cause| Error::from(cause).in_file(folder))?;
        let threads = rayon::ThreadPoolBuilder::new().num_threads(cores).build();
        let threads = threads.map_err(Error::other)?;
        let config = ExecutorProcessConfig {
            bind_host: server::spelled(host),
            external_host: Some(server::spelled(host)),
            port: address.port(),
            grpc_port: for_tasks.port(),
            scheduler_host: server::spelled(scheduler.ip()),
            scheduler_port: scheduler.port(),
            vcores: threads.current_num_threads(),
            work_dir: Some(folder.path().display().to_string()),
            grpc_max_decoding_message_size: MESSAGE_BYTES as u32,
            grpc_max_encoding_message_size: MESSAGE_BYTES as u32,
            executor_heartbeat_interval_seconds: 1,
            override_physical_codec: Some(Arc::new(Codec::for_executor(Worker {
                address,
                registry,
                stores,
                threads,
            }))),
            ..ExecutorProcessConfig::default()
        };
        let health = config.health.clone();
        drop(held);
        let server = Server::spawn(address, move || async move {
            let _folder = folder;
            start_executor_process(config.into()).await
        })?;
        while !health.is_ready() {
            if server.has_ended() {
                let blame = |error: Error| error.about(format_args!("cannot join {scheduler}"));
                server.wait().map_err(blame)?;
                bail!(Io, "the executor stopped before it joined {scheduler}");
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(server)
    }
}
