//! Verbs that make fields whose names are known only at run time.

use super::Grouped;
use super::aggregate::Aggregation;
use super::project::Project;
use crate::dataset::{Dataset, Mode};
use crate::error::{Result, ensure};
use crate::expr::{Aggregate, Cols, Func, GroupKey, Named, NamedNode, Node, PerGroup};
use crate::expr::{SelfContained, with_cols};
use crate::schema::internal::Layout;
use crate::schema::{Erased, FieldInfo, Kind, Schema};
use hashbrown::{HashMap, HashSet};

impl<M: Mode> Dataset<Erased, M> {
    /// Sets fields by name. One that exists is replaced where it stands, and may change its type;
    /// the others are added. Every value is worked out from the rows as they were.
    ///
    /// ```
    /// use patchframe::Selector;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Day { rain_am: Option<f64>, rain_pm: Option<f64>, wind: u8 }
    ///
    /// let days = Dataset::from_rows([Day { rain_am: None, rain_pm: Some(0.5), wind: 9 }])?;
    /// let filled = days.erase()?.with_columns(|c| [
    ///     c.across(Selector::prefix("rain_"), |rain: Expr<Option<f64>>| rain.or(0.0)),
    ///     c.col::<u8>("wind").gt(7).named("gale"),
    /// ])?;
    /// assert_eq!(filled.row(0)?.get::<f64>("rain_am")?, 0.0);
    /// assert!(filled.row(0)?.get::<bool>("gale")?);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a name is given twice, an expression fails on a row, or a field that is replaced is the
    /// index or an input of another's coupling.
    pub fn with_columns<N: IntoIterator<Item = Named>>(
        &self,
        build: impl FnOnce(Cols<Erased>) -> N + SelfContained,
    ) -> Result<Self> {
        self.set_columns(self.named(&[], build)?)
    }

    fn set_columns(&self, columns: Vec<NamedNode>) -> Result<Self> {
        let mut project = Project::all(self.frame());
        let known: HashMap<_, _> = self.fields().iter().map(FieldInfo::name).zip(0..).collect();
        for (field, node) in columns {
            let name = field.name();
            match known.get(name) {
                Some(&at) => {
                    let is_index = project.index == Some(at);
                    ensure!(!is_index, InvalidArgument, "the index `{name}` cannot be set");
                    let column = self.fields()[at].column.clone();
                    project.outputs[at] = (FieldInfo { column, ..field }, node);
                }
                None => project.outputs.push((field, node)),
            }
        }
        self.derive(project, &[])
    }
}

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Like [`summarize`](Self::summarize), with the fields named at run time.
    ///
    /// # Errors
    /// If a name is given twice, or as for `summarize`.
    pub fn summarize_columns<N: IntoIterator<Item = Named<PerGroup>>>(
        &self,
        build: impl FnOnce(Cols<S>) -> N + SelfContained,
    ) -> Result<Dataset<Erased, M>> {
        self.aggregate_columns(Vec::new(), self.named(&[], build)?)
    }

    /// Runs a closure that names its results, within the groups of `keys`.
    fn named<L, N: IntoIterator<Item = Named<L>>>(
        &self,
        keys: &[Node],
        build: impl FnOnce(Cols<S>) -> N,
    ) -> Result<Vec<NamedNode>> {
        let spared = keys.iter().filter_map(Node::as_handle).chain(self.frame().index);
        let spared: Vec<_> = spared.collect();
        let named = with_cols::<S, _, _>(self.fields(), build, |all| Named::nodes(all, &spared))?;
        named.into_iter().map(|(field, node)| Ok((field, node.within(keys)?))).collect()
    }

    fn aggregate_columns(
        &self,
        keys: Vec<Node>,
        columns: Vec<NamedNode>,
    ) -> Result<Dataset<Erased, M>> {
        ensure!(!columns.is_empty(), InvalidArgument, "there is nothing to aggregate");
        let (fields, values) = columns.into_iter().unzip();
        self.derive(Aggregation::new(Layout { fields, ..Layout::default() }, keys, values), &[])
    }
}

impl<K: GroupKey, M: Mode> Grouped<Erased, K, M> {
    /// Like [`Dataset::with_columns`], within each group.
    ///
    /// # Errors
    /// If a key fails on a row, or as for that verb.
    pub fn with_columns<N: IntoIterator<Item = Named>>(
        &self,
        build: impl FnOnce(Cols<Erased>) -> N + SelfContained,
    ) -> Result<Dataset<Erased, M>> {
        self.rows.set_columns(self.rows.named(&self.keys, build)?)
    }
}

impl<S: Schema, K: GroupKey, M: Mode> Grouped<S, K, M> {
    /// Like [`agg`](Self::agg), with the fields named at run time. The keys come first, each under
    /// the name of the first field that it reads.
    ///
    /// ```
    /// use patchframe::Selector;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Day { site: u8, rain: f64, sun: f64 }
    ///
    /// let days = Dataset::from_rows([1.0, 2.0].map(|rain| Day { site: 7, rain, sun: 0.0 }))?;
    /// let sites = days.erase()?.group_by(|c| c.col::<u8>("site"))?.agg_columns(|c| [
    ///     count().named("days"),
    ///     c.across(Selector::numbers(), |x: Expr<f64>| x.mean()).prefixed("mean_"),
    /// ])?;
    /// let names: Vec<_> = sites.fields().iter().map(|field| field.name()).collect();
    /// assert_eq!(names, ["site", "days", "mean_rain", "mean_sun"]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If two results or keys have one name, or as for `agg`.
    pub fn agg_columns<N: IntoIterator<Item = Named<PerGroup>>>(
        &self,
        build: impl FnOnce(Cols<S>) -> N + SelfContained,
    ) -> Result<Dataset<Erased, M>> {
        let values = self.rows.named(&self.keys, build)?;
        let keys = self.key_fields(values.iter().map(|(field, _)| field.name()))?;
        let first =
            |(field, key): NamedNode| Ok((field, key.then(Func::Aggregate(Aggregate::First))?));
        let keys = keys.into_iter().zip(self.keys.clone()).map(first);
        let rows = self.rows_for(values.iter().map(|(_, value)| value))?;
        let columns = keys.chain(values.into_iter().map(Ok)).collect::<Result<_>>()?;
        rows.aggregate_columns(self.keys.clone(), columns)
    }

    /// The fields that hold the keys, beside fields of these `other` names.
    pub(super) fn key_fields<'a>(
        &self,
        other: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<FieldInfo>> {
        let (fields, mut taken) = (self.rows.fields(), other.collect::<HashSet<_>>());
        let mut keys = Vec::new();
        for key in &self.keys {
            let name = key.fields().next().map_or("key", |at| fields[at].name());
            ensure!(
                taken.insert(name),
                Conflict,
                "a key and another result are both named `{name}`; make one a field of its own"
            );
            let nullable = match key.as_field() {
                Some(at) => fields[at].nullable,
                None => !matches!(key.func(), Func::Required(_)),
            };
            keys.push(FieldInfo::new(name, Kind::Any, nullable));
        }
        Ok(keys)
    }
}
