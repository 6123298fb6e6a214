//! Offloading arrays as a job.

use super::Job;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::expr::{Cols, Selection, SelfContained};
use crate::schema::Schema;
use crate::store::PortableStore;
use crate::store::offload::{Destination, StoreRecipe, offloaded};

impl<S: Schema> Dataset<S> {
    /// Like [`offload`](Self::offload), in partitions, as `job` says. On a cluster, every executor
    /// must see the store at the same place. One that dies may leave files that nothing names.
    ///
    /// # Errors
    /// As for `offload` and [`map_field`](Self::map_field). A job that can resume keeps what its
    /// finished partitions wrote.
    pub fn offload_with<F: Selection, T: PortableStore>(
        &self,
        fields: impl FnOnce(Cols<S>) -> F + SelfContained,
        store: &T,
        job: &Job,
    ) -> Result<Self> {
        let destination =
            Destination { store, recipe: StoreRecipe::of(store)?, registry: T::registry() };
        let (rows, fields) = self.with_selected(fields)?;
        let put = |bound| job.run(rows.frame(), bound, Some(&destination));
        offloaded(rows.frame(), fields, put).map(Self::from_frame)
    }
}
