//! A dataset as a table for DataFusion's SQL.

use super::errors::caught;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::schema::{Kind, Schema};
use datafusion::common::TableReference;
use datafusion::datasource::MemTable;
use datafusion::prelude::SessionContext;
use std::sync::Arc;

impl<S: Schema> Dataset<S> {
    /// Makes the rows a table called `name`, with the columns of
    /// [`to_record_batch`](Self::to_record_batch). Fields of arrays or datasets have no type in SQL,
    /// and are not among them. Queries there follow SQL's rules for nulls, NaN and overflow.
    ///
    /// ```
    /// use patchframe::datafusion::prelude::SessionContext;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Tick { price: f64 }
    ///
    /// let session = SessionContext::new();
    /// Dataset::from_rows([Tick { price: 2.0 }, Tick { price: 9.0 }])?.register(&session, "ticks")?;
    /// let dear = async { session.sql("select * from ticks where price > 5").await?.count().await };
    /// assert_eq!(tokio::runtime::Runtime::new()?.block_on(dear).unwrap(), 1);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the name is taken, or a coupling fails.
    pub fn register(&self, session: &SessionContext, name: &str) -> Result {
        let batch = self
            .frame()
            .batch_of(|field| !matches!(field.kind, Kind::Array(_) | Kind::Dataset(_)))?;
        let table = MemTable::try_new(batch.schema(), vec![vec![batch]]).map_err(caught)?;
        session
            .register_table(TableReference::bare(name), Arc::new(table))
            .map(drop)
            .map_err(caught)
    }
}
