//! The `patchframe` command, run as a user runs it.

mod archives;
mod arrays;
#[cfg(feature = "cluster")]
mod cluster;
mod new;
mod tables;

use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

/// A temporary folder to run commands in.
struct Shell(TempDir);

struct Outcome {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Shell {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs the command with these words.
    fn run(&self, line: &str) -> Outcome {
        let mut command = Command::new(env!("CARGO_BIN_EXE_patchframe"));
        let output = command.args(line.split_whitespace()).current_dir(&self.0).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// What a command that must succeed prints.
    #[track_caller]
    fn succeed(&self, line: &str) -> String {
        let outcome = self.run(line);
        assert_eq!(outcome.status, Some(0), "{line}: {}", outcome.stderr);
        outcome.stdout
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.succeed(line)).unwrap()
    }

    /// Checks that a command ends with `status`, and says `cause` on standard error alone.
    #[track_caller]
    fn fail(&self, line: &str, status: i32, cause: &str) {
        let Outcome { status: found, stdout, stderr } = self.run(line);
        assert_eq!((found, &*stdout), (Some(status), ""), "{line}: {stderr}");
        assert!(stderr.contains(cause), "{line}: {stderr}");
        assert!(status != 1 || stderr.lines().count() == 1, "{line}: {stderr}");
    }
}

#[test]
fn every_command_has_examples_and_completes() {
    let shell = Shell::new();
    let (help, script) = (shell.succeed("--help"), shell.succeed("completions bash"));
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<_> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert!(names.contains(&"read"));
    for name in names.into_iter().filter(|name| *name != "help") {
        assert!(shell.succeed(&format!("{name} --help")).contains("Examples:"), "{name}");
        assert!(script.contains(name));
    }
}
