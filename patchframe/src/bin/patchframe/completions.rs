//! `patchframe completions`

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use patchframe::Result;
use std::io::{self, Write};

/// Prints a script that completes commands and options in your shell
#[derive(Args)]
#[command(after_help = "Examples:
  source <(patchframe completions bash)
  patchframe completions fish > ~/.config/fish/completions/patchframe.fish")]
pub struct Completions {
    /// The shell to write for
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::Cli::command(), "patchframe", &mut script);
        Ok(io::stdout().write_all(&script)?)
    }
}
