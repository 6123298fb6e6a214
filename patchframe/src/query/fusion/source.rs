//! Our rows as a DataFusion table, which takes the columns and the filters that are pushed down.

use super::kernel::{Kernel, raise};
#[cfg(feature = "cluster")]
use crate::cluster::{Cluster, errand::Errand, plan::Errands};
use crate::expr::Restriction;
use crate::query::Engine;
use crate::store::scan::{Piece, Pieces, failing};
use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{Schema, SchemaRef, SortOptions};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, Statistics};
use datafusion::datasource::source::{DataSource, DataSourceExec};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::projection::ProjectionExprs;
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr, PhysicalSortExpr};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayFormatType, ExecutionPlan, Partitioning};
use parking_lot::Mutex;
use std::fmt;
use std::sync::Arc;

/// Reads some consecutive rows.
pub type Job = Box<dyn FnOnce() -> crate::Result<Pieces> + Send>;

/// Rows whose last column rises from the first to the last.
pub trait Feed: Send + Sync + 'static {
    fn rows(&self) -> Option<usize>;

    /// In order, and giving at least the rows that meet `restrictions`. `columns` are in order too.
    fn jobs(&self, columns: &[usize], restrictions: &[Restriction]) -> crate::Result<Vec<Job>>;

    /// The same rows, in at `most` so many parts, for executors to give.
    #[cfg(feature = "cluster")]
    fn errands(
        &self,
        columns: &[usize],
        restrictions: &[Restriction],
        most: usize,
    ) -> crate::Result<Vec<Errand>>;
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
    feed: Box<dyn Feed>,
    counted: Option<Engine>,
}

impl Table {
    pub fn new(schema: Schema, feed: impl Feed, counted: Option<Engine>) -> Self {
        Self { schema: schema.into(), feed: Box::new(feed), counted }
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
        let shape = Shape { schema, has_places, rows: self.feed.rows() };
        #[cfg(feature = "cluster")]
        if let Some(cluster) = session.config().get_extension::<Cluster>() {
            // More parts than cores, so that a slow one holds up little.
            let errands =
                self.feed.errands(&columns, &restrictions, cluster.cores.saturating_mul(4));
            let mut errands = errands.map_err(raise)?;
            if let Some(engine) = &self.counted {
                engine.count(|read| {
                    read.rows_read += errands.iter().map(Errand::rows_sent).sum::<u64>()
                });
            }
            errands.extend(errands.is_empty().then(|| Errand::Rows(Vec::new())));
            return Errands::plan(&errands, shape).map_err(raise);
        }
        let jobs = self.feed.jobs(&columns, &restrictions).map_err(raise)?;
        Ok(DataSourceExec::from_data_source(Reading {
            shape,
            partitions: session.config().target_partitions().min(jobs.len()).max(1),
            jobs: Arc::new(Mutex::new(jobs.into_iter())),
            counted: self.counted.clone(),
        }))
    }
}

/// One reading of a table. Each partition takes the next job when it is free, so its places rise.
struct Reading {
    shape: Shape,
    partitions: usize,
    jobs: Arc<Mutex<std::vec::IntoIter<Job>>>,
    counted: Option<Engine>,
}

impl DataSource for Reading {
    fn open(&self, _: usize, _: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let (jobs, shape, counted) = (self.jobs.clone(), self.shape.clone(), self.counted.clone());
        let pieces = std::iter::from_fn(move || jobs.lock().next())
            .flat_map(|job| job().unwrap_or_else(failing));
        let batches = pieces.map(move |piece| {
            let piece = piece.map_err(raise)?;
            counted
                .iter()
                .for_each(|engine| engine.count(|read| read.rows_read += piece.rows as u64));
            shape.batch(piece)
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(
            self.shape.schema.clone(),
            futures_util::stream::iter(batches),
        )))
    }

    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} jobs", self.jobs.lock().len())
    }

    fn output_partitioning(&self) -> Partitioning {
        Partitioning::UnknownPartitioning(self.partitions)
    }

    fn eq_properties(&self) -> EquivalenceProperties {
        self.shape.ordering()
    }

    fn partition_statistics(&self, partition: Option<usize>) -> Result<Arc<Statistics>> {
        Ok(self.shape.statistics(partition.map(|_| self.partitions)))
    }

    fn with_fetch(&self, _: Option<usize>) -> Option<Arc<dyn DataSource>> {
        None
    }

    fn fetch(&self) -> Option<usize> {
        None
    }

    fn try_swapping_with_projection(
        &self,
        _: &ProjectionExprs,
    ) -> Result<Option<Arc<dyn DataSource>>> {
        Ok(None)
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Table").field(&self.schema).finish()
    }
}

impl fmt::Debug for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fmt_as(DisplayFormatType::Default, f)
    }
}
