//! Our rows as a DataFusion table, which takes the columns and the filters that are pushed down.

use super::errors::raise;
use super::fused::Scanning;
use super::kernel::Kernel;
use super::reading::Reading;
#[cfg(feature = "cluster")]
use super::remote::{self, SentRows};
use crate::expr::Restriction;
use crate::query::Engine;
use crate::tables::scan::{Piece, Pieces};
use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{Schema, SchemaRef, SortOptions};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::{Result, Statistics};
use datafusion::datasource::source::DataSourceExec;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{EquivalenceProperties, PhysicalSortExpr};
use datafusion::physical_plan::ExecutionPlan;
use std::fmt;
use std::sync::Arc;

/// Reads some consecutive rows.
pub type Job = Box<dyn Fn() -> crate::Result<Pieces> + Send + Sync>;

/// Rows whose last column rises from the first to the last.
pub trait RowSource: Send + Sync + 'static {
    fn rows(&self) -> Option<usize>;

    /// In order, and giving at least the rows that meet `restrictions`. `columns` are in order too.
    fn jobs(&self, columns: &[usize], restrictions: &[Restriction]) -> crate::Result<Vec<Job>>;

    /// The same rows, if they can be read as codes.
    fn scanning(&self, _columns: &[usize], _restrictions: &[Restriction]) -> Option<Scanning> {
        None
    }

    /// The same rows, in at `most` so many parts, for executors to give.
    #[cfg(feature = "cluster")]
    fn parts(
        &self,
        columns: &[usize],
        restrictions: &[Restriction],
        most: usize,
    ) -> crate::Result<Vec<SentRows>>;
}

/// What one reading of a table gives.
#[derive(Clone, Debug)]
pub struct Shape {
    pub schema: SchemaRef,
    /// Whether the last column is the places, which rise in each partition.
    pub has_places: bool,
    pub rows: Option<usize>,
}

impl Shape {
    pub fn batch(&self, Piece { rows, arrays }: Piece) -> Result<RecordBatch> {
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        Ok(RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options)?)
    }

    pub fn ordering(&self) -> EquivalenceProperties {
        let places =
            self.schema.fields().iter().enumerate().next_back().filter(|_| self.has_places);
        let order = places.map(|(at, field)| {
            let options = SortOptions { descending: false, nulls_first: false };
            [PhysicalSortExpr::new(Arc::new(Column::new(field.name(), at)), options)]
        });
        EquivalenceProperties::new_with_orderings(self.schema.clone(), order)
    }

    /// Of the whole, or of one among so many `partitions`.
    pub fn statistics(&self, partitions: Option<usize>) -> Arc<Statistics> {
        let share = |rows| Precision::Inexact(rows / partitions.unwrap_or(1).max(1));
        let rows = self.rows.map_or(Precision::Absent, share);
        Statistics::new_unknown(&self.schema).with_num_rows(rows).into()
    }
}

pub struct Table {
    schema: SchemaRef,
    source: Box<dyn RowSource>,
    counted: Option<Engine>,
}

impl Table {
    pub fn new(schema: Schema, source: impl RowSource, counted: Option<Engine>) -> Self {
        Self { schema: schema.into(), source: Box::new(source), counted }
    }

    fn restrictions(&self, filter: &Expr) -> Vec<Restriction> {
        let Expr::ScalarFunction(call) = filter else { return Vec::new() };
        let kernel = Kernel::behind(&call.func);
        let on_column = |restriction: &Restriction| {
            let field =
                self.schema.index_of(&call.args[restriction.field].try_as_col()?.name).ok()?;
            (field + 1 < self.schema.fields().len())
                .then(|| Restriction { field, ..restriction.clone() })
        };
        kernel.into_iter().flat_map(|kernel| &kernel.restrictions).filter_map(on_column).collect()
    }
}

#[async_trait::async_trait]
impl TableProvider for Table {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(
        &self,
        filters: &[&Expr],
    ) -> Result<Vec<TableProviderFilterPushDown>> {
        let support = |filter: &&Expr| match self.restrictions(filter).is_empty() {
            true => TableProviderFilterPushDown::Unsupported,
            false => TableProviderFilterPushDown::Inexact,
        };
        Ok(filters.iter().map(support).collect())
    }

    async fn scan(
        &self,
        session: &dyn Session,
        columns: Option<&Vec<usize>>,
        filters: &[Expr],
        _: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let last = self.schema.fields().len() - 1;
        let columns = columns.cloned().unwrap_or_else(|| (0..=last).collect());
        if !columns.is_sorted() {
            return datafusion::common::internal_err!("the columns {columns:?} are out of order");
        }
        let restrictions: Vec<_> = filters.iter().flat_map(|it| self.restrictions(it)).collect();
        let has_places = columns.last() == Some(&last);
        if let Some(engine) = &self.counted {
            engine.count(|read| {
                read.columns_read += (columns.len() - usize::from(has_places)) as u64
            });
        }
        let schema = self.schema.project(&columns)?.into();
        let shape = Shape { schema, has_places, rows: self.source.rows() };
        #[cfg(feature = "cluster")]
        if let Some(remote) = remote::of(session.config()) {
            // More parts than cores, so that a slow one holds up little.
            let parts =
                self.source.parts(&columns, &restrictions, remote.cores().saturating_mul(4));
            let mut parts = parts.map_err(raise)?;
            if let Some(engine) = &self.counted {
                engine.count(|read| {
                    read.rows_read += parts.iter().map(SentRows::rows_sent).sum::<u64>()
                });
            }
            parts.extend(parts.is_empty().then(|| SentRows::Rows(Vec::new())));
            return remote.table(parts, shape).map_err(raise);
        }
        let jobs = self.source.jobs(&columns, &restrictions).map_err(raise)?;
        Ok(DataSourceExec::from_data_source(Reading {
            shape,
            partitions: session.config().target_partitions().min(jobs.len()).max(1),
            batch_rows: session.config().batch_size(),
            jobs: jobs.into(),
            scanning: self.source.scanning(&columns, &restrictions).map(Arc::new),
            counted: self.counted.clone(),
        }))
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Table").field(&self.schema).finish()
    }
}
