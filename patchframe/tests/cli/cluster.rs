//! `patchframe cluster`

use crate::Shell;
use patchframe::cluster::Cluster;
use patchframe::prelude::*;
use patchframe::query::Engine;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A server, and the address that it prints.
fn start(shell: &Shell, line: &str) -> Result<(Running, String)> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_patchframe"));
    command.args(line.split_whitespace()).current_dir(shell.path("")).stdout(Stdio::piped());
    let mut server = Running(command.spawn()?);
    let said = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap()?;
    Ok((server, said.strip_prefix("listening on ").unwrap().into()))
}

#[test]
fn the_stock_servers_listen_on_loopback_and_run_a_query() -> Result {
    #[derive(Schema)]
    struct Tick {
        price: f64,
    }
    let shell = Shell::new();
    let (_scheduler, address) = start(&shell, "cluster scheduler --port 0")?;
    let (_executor, own) =
        start(&shell, &format!("cluster executor --scheduler {address} --spill-to ."))?;
    assert!(address.starts_with("127.0.0.1:") && own.starts_with("127.0.0.1:"));

    std::fs::write(shell.path("ticks.csv"), "price\n2\n9\n4\n")?;
    let engine = Engine::cluster(&Cluster::connect(address)?);
    assert_eq!(
        Tick::scan_csv(shell.path("ticks.csv"))?.on(&engine).scalar(|c| c.price.sum())?,
        15.0
    );
    Ok(())
}
