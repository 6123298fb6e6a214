//! The labels of a dataset's rows, and the namespace that they belong to.

use super::key_table::{KeyTable, positions};
use super::{Column, Kind};
use crate::array::DType;
use crate::column::{Pooled, map_rows};
use crate::error::{Result, ensure, error};
use arrow_array::{Array, UInt32Array, UInt64Array};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::{Arc, OnceLock};

/// The namespace of a dataset's index values.
///
/// Creation and planning mint one, and verbs that keep rows keep it. It is never inferred from
/// values, so a plan cannot be applied to another dataset that merely looks the same.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity([u8; 16]);

impl Identity {
    pub(crate) fn mint() -> Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|cause| error!(Io, "no random numbers: {cause}"))?;
        Ok(Self(bytes))
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Identity({self})")
    }
}

/// A dataset's index, or the pool of a reference column.
pub struct Labels {
    /// Absent in references that were written down, and so belong to no dataset yet.
    identity: Option<Identity>,
    len: usize,
    /// Whether they are 0, 1, 2 and so on, in which case the column is made only on demand.
    counting: bool,
    column: OnceLock<Column>,
    table: OnceLock<KeyTable>,
}

impl Labels {
    pub fn new(identity: Option<Identity>, column: Column) -> Arc<Self> {
        let (len, table) = (column.len(), OnceLock::new());
        Arc::new(Self { identity, len, counting: false, column: column.into(), table })
    }

    /// Refuses more rows than a dataset can have.
    pub fn check_count(rows: usize) -> Result {
        let most = crate::limits::ROWS;
        ensure!(rows <= most, Limit, "{rows} rows pass the limit of {most}");
        Ok(())
    }

    /// Row numbers under a new identity.
    pub fn counting(len: usize) -> Result<Arc<Self>> {
        Self::check_count(len)?;
        let (column, table) = (OnceLock::new(), OnceLock::new());
        Ok(Arc::new(Self { identity: Some(Identity::mint()?), len, counting: true, column, table }))
    }

    /// Refuses a null or repeated label.
    pub fn unique(identity: Identity, column: Column) -> Result<Arc<Self>> {
        let fit = column.kind.is_scalar() && !column.kind.is_float();
        ensure!(fit, SchemaMismatch, "`{}` cannot be an index", column.kind);
        column.require()?;
        let labels = Self::new(Some(identity), column);
        match labels.table()?.first_repeat() {
            Some(row) => {
                let label = labels.quoted(row);
                Err(error!(DuplicateIndex, "the index value {label} repeats").at_position(row))
            }
            None => Ok(labels),
        }
    }

    /// One pool for references that are being stacked.
    pub fn concat(pools: &[&Self]) -> Result<Arc<Self>> {
        let mut identities = pools.iter().filter_map(|pool| pool.identity);
        let identity = identities.next();
        let agree = identities.all(|other| Some(other) == identity);
        ensure!(agree, ForeignPlan, "the references point into different datasets");
        let columns: Vec<_> = pools.iter().map(|pool| pool.column()).collect();
        Ok(Self::new(identity, Column::concat(&columns)?))
    }

    /// The same labels in another namespace.
    pub fn under(&self, identity: Identity) -> Arc<Self> {
        let (column, table) = (self.column.clone(), OnceLock::new());
        Arc::new(Self { identity: Some(identity), column, table, ..*self })
    }

    /// Whether they are known to be 0, 1, 2 and so on.
    pub fn is_counting(&self) -> bool {
        self.counting
    }

    pub fn identity(&self) -> Option<Identity> {
        self.identity
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn kind(&self) -> Kind {
        if self.counting { Kind::Number(DType::U64) } else { self.column().kind.clone() }
    }

    pub fn column(&self) -> &Column {
        let count = || Arc::new(UInt64Array::from_iter_values(0..self.len as u64));
        self.column.get_or_init(|| Column::plain(self.kind(), count()))
    }

    /// The index values at these positions.
    pub fn take(&self, rows: &UInt32Array) -> Result<Column> {
        if !self.counting {
            return self.column().take(rows);
        }
        let numbers = UInt64Array::new(map_rows(rows.values(), u64::from), rows.nulls().cloned());
        Ok(Column::plain(self.kind(), Arc::new(numbers)))
    }

    pub fn text(&self, row: usize) -> String {
        if self.counting { row.to_string() } else { self.column().text(row) }
    }

    pub fn quoted(&self, row: usize) -> String {
        if self.counting { row.to_string() } else { self.column().quoted(row) }
    }

    fn table(&self) -> Result<&KeyTable> {
        if let Some(table) = self.table.get() {
            return Ok(table);
        }
        let table = KeyTable::new(std::slice::from_ref(self.column()))?;
        Ok(self.table.get_or_init(|| table))
    }

    /// The position of each label, or null where there is none. Integers match by value.
    pub fn positions(&self, labels: &Column) -> Result<UInt32Array> {
        let (mut labels, mut kind) = (labels.dereferenced()?, self.kind());
        while let Kind::Ref(key) = kind {
            kind = *key;
        }
        if labels.kind == Kind::Any || (labels.kind.is_integer() && kind.is_integer()) {
            labels = Column::plain(
                kind.clone(),
                crate::column::arrow::recast(labels.array()?, &kind.data_type())?,
            );
        }
        let found = &labels.kind;
        ensure!(
            *found == kind,
            SchemaMismatch,
            "the index is `{kind}`, but the value is `{found}`"
        );
        if self.counting {
            let numbers = labels.downcast::<UInt64Array>()?;
            return Ok(
                numbers.unary_opt(|number| (number < self.len as u64).then_some(number as u32))
            );
        }
        Ok(positions(self.table()?.find(&[labels])?))
    }

    /// The position of the row that each reference names. A null stays null.
    pub fn resolve(self: &Arc<Self>, refs: &Pooled<Self>) -> Result<UInt32Array> {
        if Arc::ptr_eq(self, &refs.pool) {
            return Ok(refs.at.clone());
        }
        ensure!(
            refs.pool.identity.is_none_or(|identity| Some(identity) == self.identity),
            ForeignPlan,
            "the plan was made for another dataset; if its index values do mean these rows, `rebind` it"
        );
        let positions = if refs.at.len() < refs.pool.len {
            self.positions(&refs.pool.take(&refs.at)?)?
        } else {
            let of_pool = self.positions(refs.pool.column())?;
            arrow_array::cast::downcast_array(&arrow_select::take::take(&of_pool, &refs.at, None)?)
        };
        let lost = |&row: &usize| positions.is_null(row) && refs.at.is_valid(row);
        let checked =
            if positions.null_count() > refs.at.null_count() { positions.len() } else { 0 };
        match (0..checked).find(lost) {
            Some(row) => {
                let label = refs.pool.quoted(refs.at.value(row) as usize);
                let stale =
                    error!(MissingRow, "the plan names {label}, and the dataset has no such row");
                Err(stale.at_position(row))
            }
            None => Ok(positions),
        }
    }
}
