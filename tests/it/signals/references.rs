//! Each step beside SciPy, librosa or Kaldi, on real recordings.

use patchframe::dims::Dims;
use patchframe::formats::Npy;
use patchframe::prelude::*;
use patchframe::transform::{Butterworth, Mel, Pcen, Reducer, Stft, Trend};

type Line = Lazy<f32, Time>;

/// How far a result may be from its reference.
#[derive(Clone, Copy, Debug)]
enum Within {
    ShareOfLargest(f32),
    /// A logarithm magnifies the rounding in the quietest bands, so this is the RMS difference.
    Rms(f32),
}

fn flat<D: Dims>(result: Result<Lazy<f32, D>>) -> Result<Vec<f32>> {
    Ok(result?.load()?.iter().copied().collect())
}

fn results(line: &Line) -> Result<Vec<(String, Vec<f32>, Within)>> {
    let (frames, librosa, len) = (Stft::new(512, 128), Mel::librosa(128), line.shape()?[0] as i64);
    let (stft, powers) = (line.stft(frames)?, line.mel_spectrogram(librosa)?);
    let bins = stft.load()?;
    let linear = [
        ("stft", Ok(bins.iter().map(|it| it.re).chain(bins.iter().map(|it| it.im)).collect())),
        ("istft", flat(stft.istft(frames)?.slice(..Time(len)))),
        ("spectrogram", flat(line.spectrogram(Stft::new(400, 160).window(300).reflect()))),
        ("mel_spectrogram", flat(Ok(powers.clone()))),
        ("pcen", flat(powers.pcen(Pcen::default()))),
        ("decimate", flat(line.decimate(5))),
        ("detrend", flat(line.detrend(Trend::Linear))),
        ("demean", flat(line.detrend(Trend::Mean))),
        ("taper", flat(line.taper(0.05))),
        ("pre_emphasis", flat(line.pre_emphasis(0.97))),
        ("difference", flat(line.difference())),
        ("convolve", flat(line.convolve(line.slice(Time(2000)..Time(2300))?.erase()))),
        ("peak", flat(line.scale_to(Reducer::Peak, 0.5))),
        ("rms", flat(line.scale_to(Reducer::Rms, 0.1))),
    ];
    let logarithms = [
        ("decibels", flat(powers.decibels())),
        ("log_mel", flat(line.log_mel(Mel::new(80)))),
        ("log_mel librosa", flat(line.log_mel(librosa))),
        ("log_mel whisper", flat(line.log_mel(Mel::whisper(80)))),
        ("log_mel kaldi", flat(line.log_mel(Mel::kaldi(80)))),
        ("mfcc librosa", flat(line.mfcc(librosa, 20))),
        ("mfcc kaldi", flat(line.mfcc(Mel::kaldi(23), 13))),
    ];
    let mut all: Vec<_> =
        linear.map(|(name, found)| (name.to_owned(), found, Within::ShareOfLargest(1e-4))).into();
    all.extend(logarithms.map(|(name, found)| (name.to_owned(), found, Within::Rms(1e-3))));
    for (kind, filter) in [
        ("lowpass", Butterworth::low_pass(Hertz(900.0))),
        ("highpass", Butterworth::high_pass(Hertz(40.0))),
        ("bandpass", Butterworth::band_pass(Hertz(160.0)..Hertz(3000.0))),
        ("bandstop", Butterworth::band_stop(Hertz(400.0)..Hertz(700.0))),
    ] {
        for (order, filter) in [1, 4, 5].map(|order| (order, filter.order(order))) {
            for (phase, filter) in [("", filter), (" zero_phase", filter.zero_phase())] {
                all.push((
                    format!("{kind} {order}{phase}"),
                    flat(line.filtered(filter)),
                    Within::ShareOfLargest(1e-6),
                ));
            }
        }
    }
    all.into_iter().map(|(name, found, within)| Ok((name, found?, within))).collect()
}

#[test]
#[ignore = "SIGNAL_RESULTS must name the folder that .ci/signal_references.py wrote"]
fn every_step_agrees_with_its_reference() -> Result {
    let (mut count, mut faults) = (0, Vec::new());
    for recording in std::fs::read_dir(std::env::var_os("SIGNAL_RESULTS").unwrap())? {
        let folder = recording?.path();
        let open = |name: &str| Npy::<f32, Time>::open(folder.join(format!("{name}.npy")))?.load();
        for (name, found, within) in
            results(&Line::from_array_with_rate(open("samples")?, 16_000, Seconds)?)?
        {
            let due = open(&name)?;
            let largest = |all: &mut dyn Iterator<Item = f32>| {
                all.map(f32::abs).max_by(f32::total_cmp).unwrap()
            };
            let errors: Vec<_> = found.iter().zip(&due).map(|(a, b)| a - b).collect();
            let (error, limit) = match within {
                Within::ShareOfLargest(limit) => (
                    largest(&mut errors.iter().copied()) / largest(&mut due.iter().copied()),
                    limit,
                ),
                Within::Rms(limit) => (super::rms(&errors), limit),
            };
            println!("{name}: {error:e}");
            let agrees = found.len() == due.len() && error <= limit;
            faults.extend((!agrees).then(|| {
                format!(
                    "{name} of {}: {error:e}, {} of {}",
                    folder.display(),
                    found.len(),
                    due.len()
                )
            }));
            count += 1;
        }
    }
    assert!(count > 0 && faults.is_empty(), "{faults:#?}");
    Ok(())
}
