//! Long work on a dataset's arrays, in partitions of rows.

mod inputs;
mod journal;
mod offload;
mod partitions;
mod run;

use crate::dataset::{Dataset, Frame, Op};
use crate::error::{Result, ensure};
use crate::expr::{Cols, Func, Handles, Lacks, Node, PerRow, SelfContained, with_cols};
use crate::ops::project::Project;
use crate::schema::internal::Layout;
use crate::schema::{Kind, Schema, With};
use std::path::{Path, PathBuf};

/// How [`map_field`](Dataset::map_field) or [`offload_with`](Dataset::offload_with) cuts up its
/// rows, where it runs, and where it keeps its progress. None of that changes the result.
///
/// ```
/// use patchframe::Job;
///
/// let job = Job::new().rows(1000).by_chunk().resume_in("progress");
/// assert!(format!("{job:?}").contains("progress"));
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Job {
    rows: Option<usize>,
    by_chunk: bool,
    folder: Option<PathBuf>,
    code_version: Option<String>,
    #[cfg(feature = "cluster")]
    cluster: Option<crate::cluster::Cluster>,
}

impl Job {
    /// Blocks of consecutive rows, on this machine's threads.
    pub fn new() -> Self {
        Self::default()
    }

    /// The rows in a partition. The default is a sixty-fourth of them, from 16 to 4096.
    pub fn rows(self, rows: usize) -> Self {
        Self { rows: Some(rows), ..self }
    }

    /// Keeps together the rows whose first array starts in one chunk of one file, whatever their
    /// order, so a partition may pass its size. This reads every file's header first.
    pub fn by_chunk(self) -> Self {
        Self { by_chunk: true, ..self }
    }

    /// Keeps each finished partition in `folder`, and takes from there those that an earlier run
    /// finished with the same inputs and functions. Remove the folder once the result is saved.
    ///
    /// A function is known by its name and by the program's file, so a program that was built again
    /// starts afresh, unless it gives a [`code_version`](Self::code_version).
    pub fn resume_in(self, folder: impl AsRef<Path>) -> Self {
        Self { folder: Some(folder.as_ref().to_owned()), ..self }
    }

    /// Lets kept partitions serve any build of the program that gives this `version`. Give another
    /// whenever a function's results change.
    pub fn code_version(self, version: impl Into<String>) -> Self {
        Self { code_version: Some(version.into()), ..self }
    }

    /// Runs on the executors of `cluster`.
    #[cfg(feature = "cluster")]
    pub fn on(self, cluster: &crate::cluster::Cluster) -> Self {
        Self { cluster: Some(cluster.clone()), ..self }
    }

    /// Whether inputs and results are written down, to be kept or sent.
    fn leaves_process(&self) -> bool {
        #[cfg(feature = "cluster")]
        if self.cluster.is_some() {
            return true;
        }
        self.folder.is_some()
    }
}

impl<S: Schema> Dataset<S> {
    /// Like [`extend`](Self::extend), and computes the new fields now, as `job` says. The rows keep
    /// their order, labels and identity.
    ///
    /// ```
    /// use patchframe::ndarray::{Array1, array};
    /// use patchframe::prelude::*;
    /// use patchframe::{Function, Job};
    ///
    /// const PEAK: Function<Lazy<i16, Time>, i16> =
    ///     Function::new("example.peak", |samples: Array1<i16>| samples.fold(0, |a, &b| a.max(b)));
    ///
    /// #[derive(Schema)]
    /// struct Clip { audio: Lazy<i16, Time> }
    /// #[derive(Schema)]
    /// struct Loudness { peak: i16 }
    ///
    /// let clips = Dataset::from_rows([Clip { audio: Lazy::from_array(array![3, 9, 4]) }])?;
    /// let clips = clips.map_field(|c| Cols::<Loudness> { peak: c.audio.call(PEAK) }, &Job::new())?;
    /// assert_eq!(clips.column(|c| c.peak)?[0], 9);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a row fails: the error is that of the first partition with one. A job that resumes or
    /// runs on a cluster first refuses a closure, a source that is not portable, and new fields
    /// that hold arrays.
    pub fn map_field<C: Handles<PerRow>>(
        &self,
        build: impl FnOnce(Cols<S>) -> C + SelfContained,
        job: &Job,
    ) -> Result<Dataset<With<S, C::Schema>>>
    where
        S: Lacks<C::Schema>,
    {
        let nodes = with_cols::<S, _, _>(self.fields(), build, C::nodes)?;
        let frame = job.extend(self.frame(), Layout::of::<C::Schema>()?, &nodes)?;
        Ok(Dataset::from_frame(frame))
    }
}

impl Job {
    fn extend(&self, input: &Frame, layout: Layout, nodes: &[Node]) -> Result<Frame> {
        for field in layout.fields.iter().filter(|_| self.leaves_process()) {
            ensure!(
                !matches!(field.kind, Kind::Array(_) | Kind::Dataset(_)),
                Unsaveable,
                "`{}` would be arrays in memory, which cannot be kept or sent; give a `Vec`, or use `offload_with`",
                field.name
            );
        }
        let mut bound = input.bind(nodes)?;
        bound.fields.clone_from(&layout.fields);
        let mut added = Project::new(layout, nodes.to_vec());
        added.outputs[0].0.starts_part = true;
        let mut extended = Project::all(input).then(added)?;

        let columns = self.run(input, bound, None)?;
        for ((_, node), column) in extended.outputs[input.fields.len()..].iter_mut().zip(columns) {
            *node = Node::leaf(Func::Values(column));
        }
        extended.run(&[input])
    }
}
