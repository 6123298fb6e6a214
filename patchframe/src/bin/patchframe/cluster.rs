//! `patchframe cluster`

use clap::{Args, Subcommand};
use patchframe::Result;
use patchframe::cluster::{self, Executor, Scheduler};
use std::io::{self, Write};
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

/// Starts a part of a cluster. Only those that hold its secret are let in
#[derive(Args)]
#[command(after_help = "Examples:
  patchframe cluster scheduler
  patchframe cluster executor --scheduler 127.0.0.1:50050

The first scheduler makes the secret, in ~/.config/patchframe/cluster-secret or the file that
PATCHFRAME_CLUSTER_SECRET_FILE names. Copy that file to each other machine.")]
pub struct Cluster {
    #[command(subcommand)]
    part: Role,

    /// The address to listen on, at which other machines reach this one
    #[arg(long, global = true, default_value = "127.0.0.1")]
    host: IpAddr,
}

#[derive(Subcommand)]
enum Role {
    /// Hands tasks to the executors
    Scheduler {
        /// 0 picks a free one
        #[arg(long, default_value_t = 50050)]
        port: u16,

        /// How long an executor may be silent before it counts as dead
        #[arg(long, value_name = "SECONDS", default_value_t = 20)]
        timeout: u64,
    },
    /// Runs queries and offloads, over the built-in formats
    Executor {
        /// Where the scheduler listens
        #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:50050")]
        scheduler: String,

        /// The port that results are fetched from; 0 picks a free one
        #[arg(long, default_value_t = 0)]
        port: u16,

        /// The port that tasks come to; 0 picks a free one
        #[arg(long, default_value_t = 0)]
        task_port: u16,

        /// How many tasks to run at once; 0 is one for each core
        #[arg(long, default_value_t = 0)]
        cores: usize,

        /// The bytes that queries may hold before they spill, in place of half the machine's memory
        #[arg(long, value_name = "BYTES")]
        memory_limit: Option<usize>,

        /// Where to keep results and spills, in place of the folder for temporary files
        #[arg(long, value_name = "FOLDER")]
        spill_to: Option<PathBuf>,
    },
}

impl Cluster {
    pub fn run(self) -> Result {
        let server = match self.part {
            Role::Scheduler { port, timeout } => {
                let scheduler = Scheduler::new().host(self.host).port(port);
                scheduler.timeout(Duration::from_secs(timeout)).start()?
            }
            Role::Executor { scheduler, port, task_port, cores, memory_limit, spill_to } => {
                let executor = Executor::new(&cluster::Cluster::connect(scheduler)?);
                let executor = executor.host(self.host).ports(port, task_port).cores(cores);
                let executor = memory_limit.into_iter().fold(executor, Executor::memory_limit);
                spill_to.into_iter().fold(executor, Executor::spill_to).start()?
            }
        };
        writeln!(io::stdout(), "listening on {}", server.address())?;
        server.wait()
    }
}
