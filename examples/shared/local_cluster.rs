//! A cluster on this machine, made of copies of the running program.

use patchframe::cluster::{Cluster, Executor, Scheduler};
use patchframe::{Registry, Result};
use std::env;
use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};

/// Set in a copy: empty for the scheduler, and the scheduler's address for an executor.
const SCHEDULER: &str = "LOCAL_CLUSTER_SCHEDULER";

pub struct LocalCluster {
    pub cluster: Cluster,
    /// The scheduler, and then the executors.
    pub processes: Vec<Process>,
}

/// It ends when its standard input does, and so never outlives this program.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.wait();
    }
}

impl LocalCluster {
    /// Starts a scheduler, and executors of one core each. Call it first in `main`: in the copies
    /// it serves, and never returns.
    pub fn start(executors: usize, registry: Registry) -> Result<Self> {
        if let Ok(scheduler) = env::var(SCHEDULER) {
            serve(&scheduler, registry)?;
            std::process::exit(0);
        }
        let (scheduler, address) = spawn("")?;
        let mut processes = vec![scheduler];
        for _ in 0..executors {
            processes.push(spawn(&address)?.0);
        }
        Ok(Self { cluster: Cluster::connect(address)?.cores(executors), processes })
    }
}

fn serve(scheduler: &str, registry: Registry) -> Result {
    let server = match scheduler {
        "" => Scheduler::new().port(0).start()?,
        address => {
            Executor::new(&Cluster::connect(address)?).registry(registry).cores(1).start()?
        }
    };
    println!("{}", server.address());
    io::stdin().read_to_end(&mut Vec::new())?;
    Ok(())
}

/// A copy that is ready, and its address.
fn spawn(scheduler: &str) -> Result<(Process, String)> {
    let mut command = Command::new(env::current_exe()?);
    command.env(SCHEDULER, scheduler).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut process = Process(command.spawn()?);
    let said = process.0.stdout.take().and_then(|out| BufReader::new(out).lines().next());
    Ok((process, said.ok_or_else(|| io::Error::other("a server did not start"))??))
}
