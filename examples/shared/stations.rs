//! An SDS archive of miniSEED day files, and a catalogue of picks.

use crate::scatter;
use patchframe::Result;
use std::fs;
use std::path::Path;

const RATE: usize = 50;
/// Two seconds, in a record of 512 bytes.
const RECORD_SAMPLES: usize = 100;
/// The seconds after midnight at which a phase arrives at the first station, with its height.
const ARRIVALS: [(&str, usize, f64); 4] =
    [("P", 85, 900.0), ("S", 91, 2500.0), ("P", 205, 400.0), ("S", 214, 1300.0)];

/// A record of miniSEED 2, of 32-bit integers, from this second of 1 March 2024.
fn record(id: &str, second: usize, samples: impl Iterator<Item = i32>) -> Vec<u8> {
    let words = |words: &[usize]| {
        words.iter().flat_map(|&word| (word as u16).to_be_bytes()).collect::<Vec<_>>()
    };
    let mut bytes = format!("000001D {id}").into_bytes();
    bytes.extend(words(&[2024, 61]));
    bytes.extend([0, (second / 60) as u8, (second % 60) as u8, 0]);
    // The fraction of a second, the count, the rate, one blockette, and where it and the samples begin.
    bytes.extend(words(&[0, RECORD_SAMPLES, RATE, 1, 0, 1, 0, 0, 64, 48]));
    bytes.extend(words(&[1000, 0]));
    bytes.extend([3, 1, 9]);
    bytes.resize(64, 0);
    bytes.extend(samples.flat_map(i32::to_be_bytes));
    bytes.resize(512, 0);
    bytes
}

/// Five minutes of two stations, which feel two earthquakes.
pub fn write_sample(folder: &Path) -> Result {
    let mut picks = String::from("network,station,phase,time\n");
    for (station, delay) in [("ALPHA", 0), ("BRAVO", 3)] {
        for (phase, second, _) in ARRIVALS {
            let second = second + delay;
            picks += &format!(
                "XX,{station},{phase},2024-03-01T00:{:02}:{:02}Z\n",
                second / 60,
                second % 60
            );
        }
        for (number, channel) in ["HHZ", "HHN", "HHE"].into_iter().enumerate() {
            let sample = |at: usize| {
                let wave = |(_, second, height): (&str, usize, f64)| {
                    let since = at.saturating_sub((second + delay) * RATE) as f64 / RATE as f64;
                    height * (-since / 2.0).exp() * (30.0 * since).sin()
                };
                5000 + scatter(3 * at + number, 60) as i32
                    + ARRIVALS.map(wave).iter().sum::<f64>() as i32
            };
            let id = format!("{station}  {channel}XX");
            let records = (0..300 * RATE).step_by(RECORD_SAMPLES);
            let bytes = records
                .flat_map(|at| record(&id, at / RATE, (at..at + RECORD_SAMPLES).map(sample)));
            let place = folder.join(format!("sds/2024/XX/{station}/{channel}.D"));
            fs::create_dir_all(&place)?;
            fs::write(
                place.join(format!("XX.{station}..{channel}.D.2024.061")),
                bytes.collect::<Vec<_>>(),
            )?;
        }
    }
    Ok(fs::write(folder.join("picks.csv"), picks)?)
}
