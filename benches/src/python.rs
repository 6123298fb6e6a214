//! The runner's whole pipelines as a Python module, which `run_python.py` times.

#![allow(dead_code, reason = "the modules also hold the runner's clock and checks")]

mod jpeg_classify;
mod loading;
mod maps;
mod outcome;
mod rules;
mod sketch;
mod speech;

use outcome::Outcome;
use patchframe::Result;
use patchframe::loader::Batches;
use patchframe::python::{self, PythonBatch};
use std::path::Path;

python::module!(workloads);

macro_rules! workloads {
    ($($name:ident: $open:path,)*) => {$(
        #[python::export]
        fn $name(data: &Path, rules: &[String]) -> Result<Batches<impl PythonBatch>> {
            rules::set(rules)?;
            $open(data)
        }
    )*};
}

workloads! {
    jpeg_classify: jpeg_classify::open,
    log_mel: speech::open_log_mel,
    resample_speech: speech::open_resample,
    geo_segment: maps::open_segment,
    geo_bands: maps::open_bands,
}
