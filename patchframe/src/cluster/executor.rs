//! Ballista's executor, with the user's sources and functions.

use super::Cluster;
use super::codec::Codec;
use super::membership::belong;
use super::request::Worker;
use super::runner::Runner;
use super::server::{self, Server, Threads};
use super::tls::Tls;
use crate::deferred::Registry;
use crate::error::{Error, Result, bail};
use crate::limits::MESSAGE_BYTES;
use crate::query::fusion::memory;
use crate::store::PortableStore;
use crate::store::offload::Stores;
use arrow_flight::flight_service_server::FlightServiceServer;
use ballista_core::serde::protobuf::executor_grpc_server::ExecutorGrpcServer;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use ballista_executor::executor_process::{ExecutorProcessConfig, structure_executor_metadata};
use ballista_executor::flight_service::BallistaFlightService;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tempfile::TempDir;
use tonic::service::Routes;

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
    tls: Tls,
    host: IpAddr,
    ports: [u16; 2],
    cores: usize,
    memory: Option<usize>,
    folder: PathBuf,
    registry: Registry,
    stores: Stores,
}

impl Executor {
    /// One for `cluster`, on two free ports of 127.0.0.1. Both let in only those with its secret.
    pub fn new(cluster: &Cluster) -> Self {
        Self {
            scheduler: cluster.scheduler,
            tls: cluster.tls.clone(),
            host: Ipv4Addr::LOCALHOST.into(),
            ports: [0, 0],
            cores: 0,
            memory: None,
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

    /// The address at which other machines reach this one.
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

    /// The bytes that its sorts, groups and joins may hold before they spill to disk. Each core has
    /// an equal part. The default is half the machine's memory.
    pub fn memory_limit(self, bytes: usize) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Where it keeps results and spills, in place of the system's folder for temporary files.
    /// It makes a folder there that no other user may enter.
    pub fn spill_to(self, folder: impl AsRef<Path>) -> Self {
        Self { folder: folder.as_ref().to_owned(), ..self }
    }

    /// Starts it, and returns once the scheduler knows of it. From then on, Ctrl-C and `SIGTERM`
    /// end [`Server::wait`] and not the process.
    ///
    /// # Errors
    /// If it cannot listen at its address, write to its folder or reach the scheduler.
    pub fn start(self) -> Result<Server> {
        let Self { scheduler, tls, host, ports, cores, memory, folder, registry, stores } = self;
        let (results, tasks) = (server::listen(host, ports[0])?, server::listen(host, ports[1])?);
        let address = results.local_addr()?;
        let folder = private_folder(&folder)?;
        let threads = rayon::ThreadPoolBuilder::new().num_threads(cores).build();
        let threads = threads.map_err(Error::other)?;
        let cores = threads.current_num_threads();
        let memory = memory.unwrap_or_else(|| *memory::DEFAULT_LIMIT) / cores;
        let executor =
            engine([address, tasks.local_addr()?], cores, memory, folder.path(), &tls).into();
        let codec = Codec::for_executor(Worker { address, registry, stores, threads }).into();
        let (joined, has_joined) = std::sync::mpsc::channel();
        let server = Server::spawn(address, move || async move {
            let threads = Threads::new("patchframe-task", cores)?;
            let scheduler = SchedulerGrpcClient::new(tls.endpoint(scheduler)?.connect().await?);
            let runner = Runner {
                executor,
                scheduler: scheduler.max_encoding_message_size(MESSAGE_BYTES),
                pool: Arc::default(),
                codec,
                memory,
                threads: threads.handle().clone(),
                dismissed: Arc::default(),
            };
            let kept = BallistaFlightService::new(folder.path().display().to_string());
            let kept = FlightServiceServer::new(kept).max_decoding_message_size(MESSAGE_BYTES);
            let work = ExecutorGrpcServer::new(runner.clone());
            let work = work.max_decoding_message_size(MESSAGE_BYTES);
            tokio::select! {
                outcome = tls.serve(results, Routes::new(kept)) => outcome,
                outcome = tls.serve(tasks, Routes::new(work)) => outcome,
                outcome = belong(runner, joined) => outcome,
            }
        })?;
        if has_joined.recv().is_err() {
            server.wait().map_err(|error| error.about(format_args!("cannot join {scheduler}")))?;
            bail!(Io, "the executor stopped before it joined {scheduler}");
        }
        Ok(server)
    }
}

/// A new folder in `parent` that no other user may enter.
fn private_folder(parent: &Path) -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix("patchframe-executor-").tempdir_in(parent);
    folder.map_err(|cause| Error::from(cause).in_file(parent))
}

/// What runs the stages of plans, each in `memory` bytes.
fn engine(
    [results, tasks]: [SocketAddr; 2],
    cores: usize,
    memory: usize,
    folder: &Path,
    tls: &Tls,
) -> ballista_executor::executor::Executor {
    let addresses = ExecutorProcessConfig {
        external_host: Some(server::spelled(results.ip())),
        port: results.port(),
        grpc_port: tasks.port(),
        ..ExecutorProcessConfig::default()
    };
    let (spills, config) = (folder.to_owned(), tls.session());
    ballista_executor::executor::Executor::new_basic(
        structure_executor_metadata(&addresses.into(), cores as u32),
        &folder.display().to_string(),
        Arc::new(move |_| memory::runtime(memory, Some(&spills))),
        Arc::new(move || config.clone()),
        cores,
    )
}
