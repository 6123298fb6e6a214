//! The `patchframe` command: a thin layer over the library's public API.

#[cfg(feature = "cluster")]
mod cluster;
mod completions;
mod input;
mod inspect;
mod new;
mod output;
mod read;
mod relocate;
mod scan;
mod schema;
mod show;
mod table;
mod verify;

use clap::{Parser, Subcommand};
use patchframe::Result;
use std::error::Error as _;
use std::io::{self, Write};
use std::process::ExitCode;

/// Looks inside array files and tables, cuts parts out of them, and starts projects on them.
#[derive(Parser)]
#[command(name = "patchframe", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    New(new::New),
    Inspect(inspect::Inspect),
    Read(read::Read),
    Show(show::Show),
    Schema(schema::Schema),
    Scan(scan::Scan),
    Relocate(relocate::Relocate),
    Verify(verify::Verify),
    #[cfg(feature = "cluster")]
    Cluster(cluster::Cluster),
    Completions(completions::Completions),
}

fn run(command: Command) -> Result {
    match command {
        Command::New(command) => command.run(),
        Command::Inspect(command) => command.run(),
        Command::Read(command) => command.run(),
        Command::Show(command) => command.run(),
        Command::Schema(command) => command.run(),
        Command::Scan(command) => command.run(),
        Command::Relocate(command) => command.run(),
        Command::Verify(command) => command.run(),
        #[cfg(feature = "cluster")]
        Command::Cluster(command) => command.run(),
        Command::Completions(command) => command.run(),
    }
}

/// The command line, with credentials taken out of its URLs before anything can quote them.
fn parse() -> Result<Command> {
    let arguments = std::env::args_os();
    #[cfg(feature = "cloud")]
    let arguments = arguments.map(patchframe::cloud::sign_in).collect::<Result<Vec<_>>>()?;
    Ok(Cli::parse_from(arguments).command)
}

fn main() -> ExitCode {
    let Err(error) = parse().and_then(run) else { return ExitCode::SUCCESS };
    let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
    // The reader of a pipe, such as `head`, has seen all that it wants.
    if cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    _ = writeln!(io::stderr(), "error: {}", output::one_line(&error.to_string()));
    ExitCode::FAILURE
}
