//! A scheduler or an executor at work, on threads of its own.

use crate::error::{Error, ErrorKind, Result, bail, ensure};
use ballista_core::error::BallistaError;
use futures_util::future::{Either, select};
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::pin::pin;
use std::thread::JoinHandle;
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
        let runtime = crate::query::fusion::runtime::builder("patchframe-cluster").build()?;
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().spawn(move || {
            let outcome = runtime.block_on(async {
                match select(pin!(serve()), stopped).await {
                    Either::Left((outcome, _)) => outcome,
                    Either::Right(_) => Ok(()),
                }
            });
            runtime.shutdown_background();
            outcome.map_err(|cause| Error::caused(ErrorKind::Io, cause))
        })?;
        Ok(Self { address, running: Some((thread, stop)) })
    }

    pub(super) fn has_ended(&self) -> bool {
        self.running.as_ref().is_none_or(|(thread, _)| thread.is_finished())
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

pub fn listen(host: IpAddr, port: u16) -> Result<TcpListener> {
    ensure!(
        !host.is_unspecified(),
        InvalidArgument,
        "other machines are told this address, so give one that reaches this machine, not {host}"
    );
    let address = SocketAddr::new(host, port);
    let blame = |cause| Error::from(cause).about(format_args!("cannot listen on {address}"));
    TcpListener::bind(address).map_err(blame)
}

/// As it stands before a port.
pub fn spelled(host: IpAddr) -> String {
    if host.is_ipv6() { format!("[{host}]") } else { host.to_string() }
}
