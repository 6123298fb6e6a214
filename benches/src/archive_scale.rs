//! `archive_scale FILES` writes that many small miniSEED files, with gaps and under shuffled names,
//! and reports the time to scan them and the size of their manifest. It reads Linux's `/proc`.

use patchframe::Error;
use patchframe::prelude::*;
use patchframe::tiles::{Scan, TileArray};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const SAMPLES: u64 = 48;
/// One file in this many is missing.
const GAP_EVERY: u64 = 100;

/// One record of 256 bytes, at 1 Hz, that starts this many seconds into the year 2001.
fn record(start: u64) -> Vec<u8> {
    let (days, second) = (start / 86_400, start % 86_400);
    let word = |value: u64| (value as u16).to_be_bytes();
    let clock = [second / 3600, second / 60 % 60, second % 60, 0].map(|part| part as u8);
    let parts: [&[u8]; 12] = [
        b"000001D STA  00LHZXX",
        &word(2001 + days / 365),
        &word(1 + days % 365),
        &clock,
        &word(0),
        &word(SAMPLES),
        &[0, 1, 0, 1],
        &[0, 0, 0, 1, 0, 0, 0, 0],
        &word(64),
        &word(48),
        &word(1000),
        &[0, 0, 3, 1, 8, 0],
    ];
    let mut record = parts.concat();
    record.resize(256, 0);
    record
}

fn resident_bytes() -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
    Ok(1024 * line.unwrap_or_default().trim().parse::<u64>().map_err(Error::other)?)
}

/// In a process of its own, where no memory is left over from the scan.
fn report_memory(manifest: &Path) -> Result {
    let before = resident_bytes()?;
    let archive = TileArray::open(manifest)?;
    let (gaps, faults) = (archive.gaps(Time)?.len(), archive.verify()?.len());
    let held = (resident_bytes()? - before) as f64 / 1e6;
    println!(
        "{held:.1} MB in memory after listing {gaps} gaps and verifying every file, with {faults} faults"
    );
    Ok(())
}

fn main() -> Result {
    let argument =
        std::env::args().nth(1).ok_or_else(|| Error::other("usage: archive_scale FILES"))?;
    let Ok(files) = argument.parse::<u64>() else { return report_memory(argument.as_ref()) };
    let (folder, out) = (tempfile::tempdir()?, tempfile::tempdir()?);
    for file in 0..files {
        // Multiplying by an odd number permutes the 32-bit integers.
        let name = format!("{:08x}.mseed", (file as u32).wrapping_mul(0x9e37_79b1));
        std::fs::write(folder.path().join(name), record((file + file / GAP_EVERY) * SAMPLES))?;
    }

    let (start, manifest) = (Instant::now(), out.path().join("archive.tiles"));
    Scan::along("time").files([folder.path()])?.array().save(&manifest)?;
    let (seconds, size) = (start.elapsed().as_secs_f64(), manifest.metadata()?.len() as f64 / 1e6);
    println!("{files} files scanned and saved in {seconds:.2} s, as {size:.1} MB on disk");
    let status = Command::new(std::env::current_exe()?).arg(&manifest).status()?;
    status.success().then_some(()).ok_or_else(|| Error::other("the manifest did not open"))
}
