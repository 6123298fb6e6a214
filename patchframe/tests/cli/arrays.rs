//! `inspect` and `read` on array files.

use crate::Shell;
use patchframe::formats::{Npy, Wav, write_npy, write_wav};
use patchframe::ndarray::{Array1, array};
use patchframe::prelude::*;
use patchframe::source::{Handle, InMemory, ItemInfo};
use serde_json::json;
use std::fs::{self, File};

/// A folder with `ramp.npy`, which counts to ten, and `clip.wav`, which does so in two seconds.
fn samples() -> Result<Shell> {
    let (shell, ramp) = (Shell::new(), Array1::from_iter(0..10_i16));
    write_npy(File::create(shell.path("ramp.npy"))?, &ramp.clone().into())?;
    let info = ItemInfo::<Time>::new(10).rate(5, Seconds)?;
    let clip = Handle::new(InMemory::new().with_info(ramp, info)?)?.item(0_u64);
    write_wav(File::create(shell.path("clip.wav"))?, &clip.erase())?;
    Ok(shell)
}

#[test]
fn inspect_describes_an_array() -> Result {
    let shell = samples()?;
    let expected = json!({
        "format": "wav", "dims": ["channel", "time"], "shape": [1, 10], "dtype": "float32",
        "sample_rate": 5,
    });
    assert_eq!(shell.json("inspect clip.wav --json"), expected);
    assert_eq!(
        shell.succeed("inspect ramp.npy"),
        "format  npy\ndims    dim_0\nshape   10\ndtype   int16\n"
    );
    Ok(())
}

#[test]
fn inspect_lists_a_container() -> Result {
    let shell = Shell::new();
    let array = json!({"zarr_format": 2, "shape": [20, 30], "chunks": [5, 5], "dtype": "|u1", "order": "C", "compressor": null, "fill_value": 0});
    for name in ["a.zarr/grid", "a.zarr/turned"] {
        fs::create_dir_all(shell.path(name))?;
        fs::write(shell.path(name).join(".zarray"), array.to_string())?;
    }
    fs::write(shell.path("a.zarr/.zgroup"), r#"{"zarr_format": 2}"#)?;
    assert_eq!(shell.json("inspect a.zarr --json"), json!({"variables": ["grid", "turned"]}));
    assert_eq!(shell.json("inspect a.zarr --variable grid --json")["shape"], json!([20, 30]));
    assert_eq!(shell.json("inspect a.zarr --variable grid --json")["absent_chunks"], 24);
    shell.fail("inspect a.zarr --variable other", 1, r#""grid", "turned""#);
    Ok(())
}

#[test]
fn a_warning_goes_to_standard_error() -> Result {
    let shell = samples()?;
    File::options().write(true).open(shell.path("clip.wav"))?.set_len(44 + 12)?;
    assert_eq!(shell.json("inspect clip.wav --json")["shape"], json!([1, 6]));
    assert!(shell.run("inspect clip.wav").stderr.contains("declares 10 frames, but 6 are held"));
    Ok(())
}

#[test]
fn read_slices_clips_and_pads() -> Result {
    let shell = samples()?;
    for (options, expected) in [
        ("--slice dim_0=7:", array![7, 8, 9]),
        ("--slice dim_0=::4", array![0, 4, 8]),
        ("--slice dim_0=2:8 --slice dim_0=:4", array![2, 3]),
        ("--slice dim_0=8:12 --bounds clip", array![8, 9]),
        ("--slice dim_0=-2:2 --bounds pad --fill -1", array![-1, -1, 0, 1]),
    ] {
        assert_eq!(shell.succeed(&format!("read ramp.npy {options} --out out.NPY")), "");
        assert_eq!(Npy::<i16, X>::open(shell.path("out.NPY"))?.load()?, expected, "{options}");
    }
    Ok(())
}

#[test]
fn read_cuts_seconds_to_a_wav() -> Result {
    let shell = samples()?;
    for (range, expected) in [("1.2s:1.6s", array![[6.0, 7.0]]), ("0:0.4s", array![[0.0, 1.0]])] {
        shell.succeed(&format!("read clip.wav --slice time={range} --out out.wav"));
        assert_eq!(Wav::open(shell.path("out.wav"))?.load()? * 32768.0, expected);
    }
    Ok(())
}

#[test]
fn a_failure_leaves_no_file_and_harms_none() -> Result {
    let shell = samples()?;
    fs::write(shell.path("kept.npy"), "precious")?;
    for (line, status, cause) in [
        ("ramp.npy --slice dim_0=8:12 --out kept.npy", 1, "ramp.npy: the slice dim_0=8..12"),
        ("ramp.npy --slice y=0:1 --out new.npy", 1, "no dimension `y`"),
        ("ramp.npy --fill 0.5 --out new.npy", 1, "does not fit int16"),
        ("ramp.npy --variable a --out new.npy", 1, "takes no `variable`"),
        ("ramp.npy --out new.wav", 1, "WAV needs `time`"),
        ("ramp.npy --out absent/new.npy", 1, "absent/new.npy"),
        ("absent.npy --out kept.npy", 1, "absent.npy"),
        ("ramp.npy --out new.txt", 2, ".npy"),
        ("ramp.npy --slice 0:1 --out new.npy", 2, "DIM=START:STOP"),
        ("ramp.npy --slice dim_0=5:2 --out new.npy", 2, "starts after it stops"),
        ("clip.wav --slice time=1:2s --out new.npy", 2, "both bounds"),
        ("clip.wav --slice time=0.5:1 --out new.npy", 2, "1.5s"),
    ] {
        shell.fail(&format!("read {line}"), status, cause);
    }
    assert_eq!(fs::read(shell.path("kept.npy"))?, b"precious");
    assert_eq!(fs::read_dir(shell.path(""))?.count(), 3);
    Ok(())
}

#[test]
fn inspect_tells_what_values_mean() -> Result {
    let shell = Shell::new();
    let array = json!({"zarr_format": 2, "shape": [2], "chunks": [2], "dtype": "|u1", "order": "C", "compressor": null, "fill_value": 9});
    let attributes = json!({"_ARRAY_DIMENSIONS": ["x"], "scale_factor": 0.5, "palette": [[0, 0, 0, 255], [9, 9, 9, 255]]});
    fs::create_dir(shell.path("a.zarr"))?;
    fs::write(shell.path("a.zarr/.zarray"), array.to_string())?;
    fs::write(shell.path("a.zarr/.zattrs"), attributes.to_string())?;
    let facts = shell.json("inspect a.zarr --json");
    assert_eq!((&facts["nodata"], &facts["scale_factor"]), (&json!(9.0), &json!(0.5)));
    assert_eq!(facts["palette"], attributes["palette"]);
    assert!(shell.succeed("inspect a.zarr").contains(" 2 colours\n"));
    shell.fail("inspect a.zarr --ignore-orientation", 1, "ignore_orientation");
    Ok(())
}
