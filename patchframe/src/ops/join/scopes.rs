//! Groups the right rows by their equality keys, and finds each left row's group.

use crate::array::DType;
use crate::column::Data;
use crate::error::{Result, ensure};
use crate::schema::key_table::{KeyTable, NO_ROW};
use crate::schema::{Column, Kind};
use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_buffer::{BooleanBuffer, NullBuffer};
use std::sync::Arc;

/// The rows of one side that can match at all.
#[derive(Clone)]
pub struct Eligible {
    len: usize,
    mask: Option<NullBuffer>,
}

impl Eligible {
    pub fn all(len: usize) -> Self {
        Self { len, mask: None }
    }

    pub fn keep(&mut self, mask: Option<NullBuffer>) {
        self.mask = NullBuffer::union(self.mask.as_ref(), mask.as_ref());
    }

    pub fn keep_if(&mut self, holds: impl FnMut(usize) -> bool) {
        self.keep(Some(BooleanBuffer::collect_bool(self.len, holds).into()));
    }

    /// Leaves out nulls and NaNs.
    pub fn keep_comparable(&mut self, column: &Column) -> Result {
        self.keep(column.validity());
        if column.kind.is_float() {
            let floats = cast(column, DType::F64)?;
            let floats = floats.array()?.as_primitive::<Float64Type>().values();
            self.keep_if(|row| !floats[row].is_nan());
        }
        Ok(())
    }

    #[inline]
    pub fn has(&self, row: usize) -> bool {
        self.mask.as_ref().is_none_or(|mask| mask.is_valid(row))
    }
}

/// The right rows in groups of equal keys, each in row order.
pub struct Scopes {
    /// Each left row's scope, or [`NO_ROW`].
    of_left: Vec<u32>,
    /// Scope `s` is `rows[starts[s]..starts[s + 1]]`.
    starts: Vec<u32>,
    rows: Vec<u32>,
    /// Whether no keys repeat on the right, so that a scope's number is its one row.
    singletons: bool,
}

impl Scopes {
    /// With no keys, all rows share one scope.
    pub fn new(keys: &[[Column; 2]], [mut left, mut right]: [Eligible; 2]) -> Result<Self> {
        let (mut left_keys, mut right_keys) = (Vec::new(), Vec::new());
        for [left_key, right_key] in keys {
            let [left_key, right_key] = comparable(left_key, right_key)?;
            left.keep_comparable(&left_key)?;
            right.keep_comparable(&right_key)?;
            left_keys.push(left_key);
            right_keys.push(right_key);
        }
        let (mut of_left, first_rows) = if keys.is_empty() {
            (vec![if right.len > 0 { 0 } else { NO_ROW }; left.len], Some(vec![0; right.len]))
        } else {
            let table = KeyTable::new(&right_keys)?;
            (table.find(&left_keys)?, table.first_rows())
        };
        let Some(first_rows) = first_rows else {
            let own_row = |row: u32| if right.has(row as usize) { row } else { NO_ROW };
            renumber(&mut of_left, &left, own_row);
            return Ok(Self { of_left, starts: Vec::new(), rows: Vec::new(), singletons: true });
        };

        let eligible = || (0..right.len).filter(|&row| right.has(row));
        let (mut numbers, mut starts) = (vec![NO_ROW; right.len], Vec::new());
        for row in eligible() {
            let number = &mut numbers[first_rows[row] as usize];
            if *number == NO_ROW {
                *number = starts.len() as u32;
                starts.push(0);
            }
            starts[*number as usize] += 1;
        }
        // Each scope is filled from its end, which leaves its start behind.
        let mut total = 0;
        starts.push(0);
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut rows = vec![0; total as usize];
        for row in eligible().rev() {
            let start = &mut starts[numbers[first_rows[row] as usize] as usize];
            *start -= 1;
            rows[*start as usize] = row as u32;
        }
        renumber(&mut of_left, &left, |first| numbers[first as usize]);
        Ok(Self { of_left, starts, rows, singletons: false })
    }

    /// The rows of each scope, unless every scope is a single row.
    pub fn shared(&self) -> Vec<&[u32]> {
        self.starts.windows(2).map(|ends| &self.rows[ends[0] as usize..ends[1] as usize]).collect()
    }

    /// Where a left row's scope is among the [`shared`](Self::shared) ones.
    #[inline]
    pub fn shared_by(&self, left: usize) -> Option<usize> {
        let scope = self.of_left[left];
        (scope != NO_ROW && !self.singletons).then_some(scope as usize)
    }

    /// The right rows in a left row's scope.
    #[inline]
    pub fn rows_for(&self, left: usize) -> &[u32] {
        match self.shared_by(left) {
            Some(at) => &self.rows[self.starts[at] as usize..self.starts[at + 1] as usize],
            None => &self.of_left[left..left + usize::from(self.of_left[left] != NO_ROW)],
        }
    }

    /// Lets `thin` take rows out of each shared scope.
    pub fn thin(&mut self, thin: impl Fn(&mut Vec<u32>)) {
        let (mut starts, mut rows) = (vec![0], Vec::new());
        for scope in self.shared() {
            let mut kept = scope.to_vec();
            thin(&mut kept);
            kept.sort_unstable();
            rows.append(&mut kept);
            starts.push(rows.len() as u32);
        }
        (self.starts, self.rows) = (starts, rows);
    }
}

fn renumber(of_left: &mut [u32], left: &Eligible, number: impl Fn(u32) -> u32) {
    for (row, scope) in of_left.iter_mut().enumerate() {
        *scope = if *scope != NO_ROW && left.has(row) { number(*scope) } else { NO_ROW };
    }
}

/// A value that does not fit becomes null.
pub fn cast(column: &Column, dtype: DType) -> Result<Column> {
    let kind = Kind::Number(dtype);
    let array = crate::column::arrow::recast(column.array()?, &kind.data_type())?;
    Ok(Column::plain(kind, array))
}

/// Two columns of one kind that are equal where these are. A key that can equal nothing is null.
fn comparable(left: &Column, right: &Column) -> Result<[Column; 2]> {
    if let Some([left, right]) = coded(left, right)? {
        return Ok([left, right]);
    }
    if let Some([right, left]) = coded(right, left)? {
        return Ok([left, right]);
    }
    let (left, right) = (left.dereferenced()?, right.dereferenced()?);
    let (a, b) = (&left.kind, &right.kind);
    let common = match (a, b) {
        _ if a == b => return Ok([left, right]),
        (Kind::Number(DType::U64), _) if b.is_integer() => DType::U64,
        (_, Kind::Number(DType::U64)) if a.is_integer() => DType::U64,
        _ => {
            let fit = a.is_integer() && b.is_integer();
            ensure!(fit, SchemaMismatch, "cannot match `{a}` keys with `{b}` keys");
            DType::I64
        }
    };
    Ok([cast(&left, common)?, cast(&right, common)?])
}

/// Both columns as positions in the dictionary of `refs`, if that has far fewer labels than rows.
fn coded(refs: &Column, other: &Column) -> Result<Option<[Column; 2]>> {
    let Data::Refs(own) = &refs.data else { return Ok(None) };
    let dictionary = &own.pool;
    if dictionary.len() > refs.len() / 2 {
        return Ok(None);
    }
    let codes = |labels: &Column| {
        Result::Ok(Column::plain(Kind::Number(DType::U32), Arc::new(dictionary.positions(labels)?)))
    };
    let code = |column: &Column| match &column.data {
        Data::Refs(refs) if refs.pool.len() <= column.len() => {
            codes(refs.pool.column())?.take(&refs.at)
        }
        _ => codes(column),
    };
    Ok(Some([code(refs)?, code(other)?]))
}
