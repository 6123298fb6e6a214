//! The calling test, run again in another process to do the writing.

use std::io::{self, BufRead, BufReader, Lines, Write};
use std::path::{Path, PathBuf};
use std::process::{self, ChildStdout, Command, Stdio};
use std::{env, fmt, thread};

const ROLE: &str = "PATCHFRAME_TEST_ROLE";
const FOLDER: &str = "PATCHFRAME_TEST_FOLDER";
/// Sets a child's words apart from those of the test harness.
const MARK: &str = "child: ";

/// What this process is to do, and where, if it is a child.
pub fn role() -> Option<(String, PathBuf)> {
    Some((env::var(ROLE).ok()?, env::var_os(FOLDER)?.into()))
}

/// Says one line to the parent.
pub fn tell(line: impl fmt::Display) {
    io::stdout().write_all(format!("{MARK}{line}\n").as_bytes()).unwrap();
}

/// Iterates over what it tells. Dropping it kills it.
pub struct Child {
    process: process::Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Child {
    pub fn start(role: &str, folder: &Path) -> Self {
        Self::of(Command::new(env::current_exe().unwrap()), role, folder)
    }

    /// One that has these variables, and no others.
    #[cfg(all(unix, feature = "cloud"))]
    pub fn with_only(variables: &[(&str, &str)], role: &str, folder: &Path) -> Self {
        let mut command = Command::new(env::current_exe().unwrap());
        command.env_clear().envs(variables.iter().copied());
        Self::of(command, role, folder)
    }

    /// One whose files cannot pass this many blocks, of 512 bytes or in some shells 1024.
    #[cfg(unix)]
    pub fn limited_to(blocks: usize, role: &str, folder: &Path) -> Self {
        let mut command = Command::new("sh");
        command.args(["-c", &format!(r#"trap "" XFSZ; ulimit -f {blocks} && exec "$@""#), "sh"]);
        command.arg(env::current_exe().unwrap());
        Self::of(command, role, folder)
    }

    fn of(mut command: Command, role: &str, folder: &Path) -> Self {
        command.args(["--exact", thread::current().name().unwrap()]);
        command.env(ROLE, role).env(FOLDER, folder).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        Self { lines: BufReader::new(process.stdout.take().unwrap()).lines(), process }
    }

    /// Kills it, and gives what it had yet to be heard saying.
    pub fn kill(mut self) -> Vec<String> {
        self.process.kill().unwrap();
        self.collect()
    }

    /// The same, once it has ended by itself and passed.
    #[track_caller]
    pub fn finish(mut self) -> Vec<String> {
        let lines: Vec<_> = self.lines.by_ref().map(Result::unwrap).collect();
        let passed = self.process.wait().unwrap().success();
        assert!(passed && lines.iter().any(|it| it.contains("1 passed")), "{}", lines.join("\n"));
        lines.iter().filter_map(|line| told(line)).collect()
    }
}

fn told(line: &str) -> Option<String> {
    Some(line.split_once(MARK)?.1.into())
}

impl Iterator for Child {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        self.lines.find_map(|line| told(&line.unwrap()))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
