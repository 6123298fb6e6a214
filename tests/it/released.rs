//! What the first release stored still opens, whole. Its saved datasets are in `saved.rs`.

use patchframe::formats::Audio;
use patchframe::ndarray::{Array1, Array2, Array3, array};
use patchframe::prelude::*;
use patchframe::tiles::TileArray;
use patchframe::{Chain, Function, Registry};
use std::path::{Path, PathBuf};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/released-v1").join(name)
}

/// The two windows of one second in a ramp of eight samples.
fn halves() -> Array3<f32> {
    array![[[0.0, 0.125, 0.25, 0.375]], [[0.5, 0.625, 0.75, 0.875]]]
}

#[test]
fn an_archive_opens() -> Result {
    let archive = TileArray::open(fixture("archive/parts.tiles"))?;
    let archive = archive.with_root(fixture("archive/data"))?;
    assert_eq!(archive.erase().load()?.to_array::<i16>()?, Array1::from_iter(0..12).into_dyn());
    assert!(archive.verify()?.is_empty());
    Ok(())
}

#[test]
fn a_chain_replays() -> Result {
    #[derive(Schema)]
    struct Recording {
        #[patchframe(index)]
        name: String,
        site: String,
        data: Audio,
    }
    #[derive(Schema)]
    struct Site {
        code: String,
        gain: f64,
    }
    #[derive(Schema)]
    struct Piece {
        site: String,
        level: f64,
        window: Slice<Seconds>,
        #[patchframe(slice_by = window)]
        data: Audio,
    }
    const DOUBLE: Function<f64, f64> = Function::new("test.double", |x: f64| 2.0 * x);

    let ramp = Array2::from_shape_fn((1, 8), |(_, at)| at as f32 / 8.0);
    let data = Audio::from_array_with_rate(ramp, 4, Seconds)?;
    let recordings = [("a", "fen"), ("b", "fen"), ("c", "oak"), ("d", "oak")]
        .map(|(name, site)| Recording { name: name.into(), site: site.into(), data: data.clone() });
    let sites = [("fen", 1.0), ("oak", 3.0)].map(|(code, gain)| Site { code: code.into(), gain });

    // It splits, joins, filters, plans windows, explodes, projects and sorts.
    let text = std::fs::read_to_string(fixture("chain.json"))?;
    let chain = Chain::<Piece>::from_json(&text, &Registry::new().function(DOUBLE))?
        .bind("recordings", &Dataset::from_rows(recordings)?)?
        .bind("sites", &Dataset::from_rows(sites)?)?;
    let (sites, levels, data) = chain.replay()?.column(|c| (c.site, c.level, c.data))?;
    assert_eq!((sites, levels, data), (vec!["oak".into(); 2], array![6.0, 6.0], halves()));
    Ok(())
}

#[cfg(feature = "zarr")]
#[cfg(feature = "parquet")]
#[test]
fn offloaded_arrays_read_with_their_rate() -> Result {
    #[derive(Schema)]
    struct Clip {
        window: Slice<Seconds>,
        data: Audio,
    }
    for store in ["offloaded-npy", "offloaded-zarr"] {
        let clips = Dataset::<Clip>::load(fixture(store))?;
        let (data, rates) = clips.column(|c| (c.data, c.data.sample_rate()))?;
        assert_eq!((data, rates), (halves(), array![4.0, 4.0]));
    }
    Ok(())
}
