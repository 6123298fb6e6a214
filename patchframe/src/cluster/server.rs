//! A scheduler or an executor at work, on threads of its own.

use crate::error::{Error, ErrorKind, Result, bail, ensure};
use crate::query::fusion::runtime::builder;
use ballista_core::error::BallistaError;
use futures_util::future::{Either, select};
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::pin::pin;
use std::thread::JoinHandle;
use tokio::runtime::{Handle, Runtime};
use tokio::sync::oneshot;

/// A running [`Scheduler`](super::Scheduler) or [`Executor`](super::Executor). Dropping it stops it.
#[derive(Debug)]
#[must_use = "dropping it stops it; call `wait`"]
pub struct Server {
    address: SocketAddr,
    /// Dropping the sender stops the thread.
    running: Option<(JoinHandle<Result>, oneshot::Sender<()>)>,
}

impl Server {
    pub(super) fn spawn<F: Future<Output = Result<(), BallistaError>>>(
        address: SocketAddr,
        serve: impl FnOnce() -> F + Send + 'static,
    ) -> Result<Self> {
        let threads = Threads::new("patchframe-cluster", crate::util::parallel::threads())?;
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().spawn(move || {
            let outcome = threads.handle().block_on(async {
                match select(pin!(serve()), stopped).await {
                    Either::Left((outcome, _)) => outcome,
                    Either::Right(_) => Ok(()),
                }
            });
            outcome.map_err(|cause| Error::caused(ErrorKind::Io, cause))
        })?;
        Ok(Self { address, running: Some((thread, stop)) })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until the process is told to end.
    ///
    /// # Errors
    /// If it stops for another reason.
    pub fn wait(mut self) -> Result {
        let Some((thread, _stop)) = self.running.take() else { return Ok(()) };
        let Ok(outcome) = thread.join() else { bail!(Other, "the server panicked") };
        outcome
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((thread, stop)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

/// A runtime that is dropped without waiting for its work, and so may be dropped inside another.
pub struct Threads(Option<Runtime>);

impl Threads {
    pub fn new(name: &str, count: usize) -> std::io::Result<Self> {
        Ok(Self(Some(builder(name).worker_threads(count).build()?)))
    }

    pub fn handle(&self) -> &Handle {
        self.0.as_ref().expect("it is taken only when dropped").handle()
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

pub fn listen(host: IpAddr, port: u16) -> Result<TcpListener> {
    ensure!(
        !host.is_unspecified(),
        InvalidArgument,
        "other machines are told this address, so give one that reaches this machine, not {host}"
    );
    let address = SocketAddr::new(host, port);
    let with_context = |cause| Error::from(cause).about(format_args!("cannot listen on {address}"));
    TcpListener::bind(address).map_err(with_context)
}

/// As it stands before a port.
pub fn spelled(host: IpAddr) -> String {
    if host.is_ipv6() { format!("[{host}]") } else { host.to_string() }
}
