//! The loudness of every clip, and of each digit, on a scheduler and two executors.
//!
//! `cargo run --release --features cluster --example cluster [-- FOLDER]`. `FOLDER` holds
//! `labels.csv` and `recordings/`. It fails unless the answers are those of this process alone,
//! and both executors did work.

use patchframe::formats::Audio;
use patchframe::ndarray::Array2;
use patchframe::prelude::*;
use patchframe::query::Engine;
use patchframe::{Error, Function, Job, Registry};
use patchframe_examples::Input;
use patchframe_examples::local_cluster::LocalCluster;
use patchframe_examples::recordings::{self, Clip};

const EXECUTORS: usize = 2;

/// The mean power, in decibels below full scale.
const LOUDNESS: Function<Audio, f32> = Function::new("example.loudness", |samples: Array2<f32>| {
    10.0 * samples.pow2().mean().unwrap_or(0.0).log10()
});

#[derive(Schema)]
struct Loudness {
    decibels: f32,
}

#[derive(Schema, PartialEq)]
struct Digit {
    #[patchframe(index)]
    digit: u8,
    clips: u64,
    quietest: f32,
    loudest: f32,
}

fn measure(
    clips: &Dataset<Clip>,
    job: &Job,
    engine: &Engine,
) -> Result<(Vec<f32>, Dataset<Digit>)> {
    let clips = clips.map_field(|c| Cols::<Loudness> { decibels: c.data.call(LOUDNESS) }, job)?;
    let digits = clips.defer().on(engine).group_by(|c| c.digit)?.agg(|digit, c| Aggs::<Digit> {
        digit,
        clips: count(),
        quietest: c.decibels.min(),
        loudest: c.decibels.max(),
    })?;
    Ok((clips.column(|c| c.decibels)?.to_vec(), digits.sort_by(|c| c.digit)?.collect()?))
}

fn main() -> Result {
    let local = LocalCluster::start(EXECUTORS, Registry::new().function(LOUDNESS))?;
    let cluster = &local.cluster;
    let input = Input::argument_or(recordings::write_sample)?;
    let clips = recordings::discover(input.path())?;

    let (there, digits) = measure(&clips, &Job::new().on(cluster), &Engine::cluster(cluster))?;
    println!("{digits}\n");
    for (executor, partitions) in cluster.partitions_done() {
        println!("the executor at {executor} did {partitions} partitions");
    }

    let (here, expected) = measure(&clips, &Job::new(), &Engine::native())?;
    let rows = |digits: &Dataset<Digit>| digits.rows()?.collect::<Result<Vec<_>>>();
    if there != here || rows(&digits)? != rows(&expected)? {
        return Err(Error::other("the cluster's answer differs from the local one"));
    }
    if cluster.partitions_done().len() < EXECUTORS {
        return Err(Error::other("an executor did no work"));
    }
    println!("all {} clips and {} digits are as they are locally", here.len(), digits.len());
    Ok(())
}
