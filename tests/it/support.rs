//! What several topics share.

use patchframe::{Error, ErrorKind, Result};
use proptest::test_runner::{Config, RngSeed};

/// The error of a call that must fail with this kind, and mention each of `words`.
#[track_caller]
pub fn fails<T>(result: Result<T>, kind: ErrorKind, words: &[&str]) -> Error {
    let Err(error) = result else { panic!("expected an error of kind {kind:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "`{word}` is missing from: {error}");
    }
    error
}

/// The same `cases` inputs on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Runs the calling test again, alone in a process under the shell's `ulimit`, and `body` there.
pub fn alone(ulimit: &str, body: fn() -> Result) -> Result {
    const MARK: &str = "PATCHFRAME_TEST_ALONE";
    if std::env::var_os(MARK).is_some() {
        return body();
    }
    let (program, thread) = (std::env::current_exe()?, std::thread::current());
    let mut command =
        std::process::Command::new(if cfg!(unix) { "sh".as_ref() } else { &*program });
    if cfg!(unix) {
        command.args(["-c", &format!(r#"ulimit {ulimit} && exec "$@""#), "sh"]).arg(&program);
    }
    let output = command.args(["--exact", thread.name().unwrap()]).env(MARK, "").output()?;
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
    Ok(())
}

/// Runs `body` on a thread with the stack that Rust gives by default, whatever the environment says.
pub fn on_a_usual_stack(body: impl FnOnce() -> Result + Send + 'static) -> Result {
    std::thread::Builder::new().stack_size(2 << 20).spawn(body)?.join().unwrap()
}

/// The memory that this process holds, without mapped files.
#[cfg(target_os = "linux")]
pub fn resident_kib() -> Result<usize> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"));
    Ok(line
        .and_then(|line| line.split_whitespace().next()?.parse().ok())
        .expect("Linux reports it"))
}

/// A number from 0 to 1 that looks random.
pub fn noise(at: usize) -> f64 {
    ((at as u64 + 1)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(23)
        .wrapping_mul(0xd134_2543_de82_ef95)
        >> 11) as f64
        / (1_u64 << 53) as f64
}
