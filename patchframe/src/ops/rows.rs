//! Verbs that choose and order rows. They keep the schema, the couplings and the identity.

use crate::dataset::{Dataset, Frame, Mode, Op};
use crate::error::{Result, ensure};
use crate::expr::eval::{comparator_of_all, truth};
use crate::expr::{Cols, Condition, GroupKey, Node, SelfContained, SortKey, arena, with_cols};
use crate::schema::Schema;
use crate::schema::keys::Groups;
use crate::util::parallel;
use arrow_array::UInt32Array;
use hashbrown::HashSet;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// The rows where `test` is true. False and null both drop a row.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { species: String, score: Option<f32> }
    ///
    /// let calls = Dataset::from_rows([
    ///     Call { species: "wren".into(), score: Some(0.9) },
    ///     Call { species: "owl".into(), score: None },
    /// ])?;
    /// assert_eq!(calls.filter(|c| c.score.gt(0.5) & c.species.ne("owl"))?.len(), 1);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the test fails on a row, as on overflow.
    pub fn filter<C: Condition>(
        &self,
        test: impl FnOnce(Cols<S>) -> C + SelfContained,
    ) -> Result<Self> {
        let test = with_cols::<S, _, _>(self.fields(), test, |test| arena::node(test.test()))?;
        self.derive(ChooseRows::Filter(test), &[])
    }

    /// A stable sort. In either direction numbers come first, then NaN, then null.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// let sorted = calls.sort_by(|c| (c.site, c.score.desc()))?;
    /// assert_eq!(sorted.column(|c| c.score)?.to_vec(), [0.5, 0.2, 0.9]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a key fails on a row.
    #[doc(alias = "sort_values", alias = "order_by")]
    pub fn sort_by<K: SortKey>(
        &self,
        key: impl FnOnce(Cols<S>) -> K + SelfContained,
    ) -> Result<Self> {
        let keys = with_cols::<S, _, _>(self.fields(), key, |key| {
            let mut orders = Vec::new();
            key.orders(&mut orders);
            orders.into_iter().map(|(slot, descends)| Ok((arena::node(slot)?, descends))).collect()
        })?;
        self.derive(ChooseRows::Sort(keys), &[])
    }

    /// The first row for each value of `key`.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// assert_eq!(calls.distinct_by(|c| c.site)?.column(|c| c.score)?.to_vec(), [0.2, 0.9]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the key fails on a row.
    #[doc(alias = "drop_duplicates", alias = "unique")]
    pub fn distinct_by<K: GroupKey>(
        &self,
        key: impl FnOnce(Cols<S>) -> K + SelfContained,
    ) -> Result<Self> {
        self.derive(
            ChooseRows::Distinct(with_cols::<S, _, _>(self.fields(), key, K::key_nodes)?),
            &[],
        )
    }

    /// The rows at these positions, in this order.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// assert_eq!(calls.take([2, 0])?.column(|c| c.score)?.to_vec(), [0.5, 0.2]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a position is past the end or repeats. To repeat rows, explode a plan.
    pub fn take(&self, positions: impl IntoIterator<Item = usize>) -> Result<Self> {
        self.derive(ChooseRows::Take(positions.into_iter().collect()), &[])
    }

    /// At most the first `rows` rows.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// assert_eq!(calls.head(2)?.column(|c| c.site)?, ["fen", "oak"]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// Never on its own; like every verb, it returns a `Result`.
    pub fn head(&self, rows: usize) -> Result<Self> {
        self.derive(ChooseRows::Head(rows), &[])
    }

    /// At most the last `rows` rows.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// assert_eq!(calls.tail(2)?.column(|c| c.site)?, ["oak", "fen"]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// Never on its own; like every verb, it returns a `Result`.
    pub fn tail(&self, rows: usize) -> Result<Self> {
        self.derive(ChooseRows::Tail(rows), &[])
    }

    /// At most `rows` rows, drawn without replacement and left in their order. The draw depends
    /// only on `seed` and the two counts, on every platform and in every release.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// assert_eq!(calls.sample(2, 7)?.len(), 2);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// Never on its own; like every verb, it returns a `Result`.
    pub fn sample(&self, rows: usize, seed: u64) -> Result<Self> {
        self.derive(ChooseRows::Sample { rows, seed }, &[])
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum ChooseRows {
    Filter(Node),
    /// Each key with whether it descends.
    Sort(Vec<(Node, bool)>),
    Distinct(Vec<Node>),
    Take(Vec<usize>),
    Head(usize),
    Tail(usize),
    Sample {
        rows: usize,
        seed: u64,
    },
}

impl Op for ChooseRows {
    fn describe(&self, inputs: &[&Frame]) -> String {
        let key = |(key, descends): &(Node, bool)| {
            inputs[0].describe([key]) + if *descends { " descending" } else { "" }
        };
        match self {
            Self::Filter(test) => format!("filter({})", inputs[0].describe([test])),
            Self::Sort(keys) => {
                format!("sort_by({})", keys.iter().map(key).collect::<Vec<_>>().join(", "))
            }
            Self::Distinct(keys) => format!("distinct_by({})", inputs[0].describe(keys)),
            Self::Take(positions) => format!("take({} rows)", positions.len()),
            Self::Head(rows) => format!("head({rows})"),
            Self::Tail(rows) => format!("tail({rows})"),
            Self::Sample { rows, seed } => format!("sample({rows}, seed {seed})"),
        }
    }

    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let (frame, len) = (inputs[0], inputs[0].len());
        if let Self::Filter(test) = self
            && let Some(candidates) = frame.candidates_for(test)?
        {
            return self.run(&[&frame.take(&candidates.into())?]);
        }
        let rows: Vec<u32> = match self {
            Self::Filter(test) => truth(&frame.compute_one(test)?)?.set_indices_u32().collect(),
            Self::Sort(keys) => sorted(frame, keys)?,
            Self::Distinct(keys) => Groups::new(&frame.compute(keys)?, len)?.first_rows,
            Self::Take(positions) => checked(positions, len)?,
            Self::Head(rows) => (0..len.min(*rows) as u32).collect(),
            Self::Tail(rows) => (len.saturating_sub(*rows) as u32..len as u32).collect(),
            Self::Sample { rows, seed } => sampled(len, *rows, *seed),
        };
        if rows.len() == len && rows.is_sorted() {
            return Ok(frame.clone());
        }
        frame.take(&UInt32Array::from(rows))
    }

    fn rehearse(&self, inputs: &[&Frame]) -> Result<Frame> {
        match self {
            Self::Take(_) => Ok(inputs[0].clone()),
            _ => self.run(inputs),
        }
    }
}

fn sorted(frame: &Frame, keys: &[(Node, bool)]) -> Result<Vec<u32>> {
    let columns = frame.compute(&keys.iter().map(|(key, _)| key.clone()).collect::<Vec<_>>())?;
    let order = comparator_of_all(columns.iter().zip(keys.iter().map(|(_, descends)| *descends)))?;
    let mut rows: Vec<_> = (0..frame.len() as u32).collect();
    parallel::sort_by(&mut rows, |&a, &b| order(a as usize, b as usize));
    Ok(rows)
}

fn checked(positions: &[usize], len: usize) -> Result<Vec<u32>> {
    let mut seen = HashSet::new();
    let check = |&position: &usize| {
        ensure!(position < len, MissingRow, "there is no row {position} among {len}");
        ensure!(
            seen.insert(position),
            DuplicateIndex,
            "the row at position {position} is taken twice"
        );
        Ok(position as u32)
    };
    positions.iter().map(check).collect()
}

/// Floyd's algorithm, whose cost follows the rows drawn and not the rows there are.
fn sampled(len: usize, rows: usize, seed: u64) -> Vec<u32> {
    let (mut random, mut drawn) = (ChaCha8Rng::seed_from_u64(seed), HashSet::new());
    for last in len.saturating_sub(rows)..len {
        let draw = ((u128::from(random.next_u64()) * (last as u128 + 1)) >> 64) as u32;
        if !drawn.insert(draw) {
            drawn.insert(last as u32);
        }
    }
    let mut rows: Vec<_> = drawn.into_iter().collect();
    rows.sort_unstable();
    rows
}
