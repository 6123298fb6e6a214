//! Compares the rows that go into an operator with those that come out.

use crate::column::Data;
use crate::dataset::Frame;
use crate::dataset::cell::cell;
use crate::deferred::Effect;
use crate::error::{Result, bail, ensure};
use crate::schema::{Column, Kind};

/// A dataset with its couplings applied.
pub struct Rows<'a> {
    frame: &'a Frame,
    values: Vec<Column>,
}

impl<'a> Rows<'a> {
    pub fn of(frame: &'a Frame) -> Result<Self> {
        Ok(Self { frame, values: frame.compute(&frame.field_nodes())? })
    }

    /// The same fields, labels and values, in the same order.
    pub fn require_same(&self, other: &Rows<'_>) -> Result {
        self.frame.signature().require(&other.frame.signature())?;
        self.require_labels(other)?;
        let fields: Vec<_> = (0..self.values.len()).map(|at| (at, at)).collect();
        self.require_values(other, &fields, (0..self.frame.len()).map(|row| (row, row)))
    }

    fn require_len(&self, other: &Rows<'_>) -> Result {
        let (before, after) = (self.frame.len(), other.frame.len());
        ensure!(before == after, Conflict, "it gives {after} rows in place of {before}");
        Ok(())
    }

    fn require_labels(&self, other: &Rows<'_>) -> Result {
        self.require_len(other)?;
        for row in 0..self.frame.len() {
            let (before, after) = (self.frame.labels.quoted(row), other.frame.labels.quoted(row));
            ensure!(before == after, Conflict, "row {after} stands in the place of row {before}");
        }
        Ok(())
    }

    /// The fields that both have under one name and type.
    fn shared(&self, other: &Rows<'_>) -> Vec<(usize, usize)> {
        let pair = |own: usize| {
            let field = &self.frame.fields[own];
            let at = other.frame.position(&field.name).ok()?;
            let is_only = self.frame.position(&field.name).is_ok_and(|only| only == own);
            (is_only && field.kind.accepts(&other.frame.fields[at].kind)).then_some((own, at))
        };
        (0..self.values.len()).filter_map(pair).collect()
    }

    fn require_values(
        &self,
        other: &Rows<'_>,
        fields: &[(usize, usize)],
        rows: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result {
        for (row, other_row) in rows {
            for &(own, at) in fields {
                let before = self.values[own].take_range(row..row + 1)?;
                let after = other.values[at].take_range(other_row..other_row + 1)?;
                let (name, label) = (&self.frame.fields[own].name, self.frame.labels.quoted(row));
                ensure!(
                    is_same(&before, &after)?,
                    Conflict,
                    "`{name}` of row {label} changes from {before:?} to {after:?}"
                );
            }
        }
        Ok(())
    }

    /// Where each of these rows is in `other`. An error says that the operator `verb` a row.
    fn places(&self, other: &Rows<'_>, verb: &str) -> Result<Vec<(usize, usize)>> {
        let places = other.frame.labels.positions(self.frame.labels.column())?;
        let place = |(row, place): (usize, Option<u32>)| match place {
            Some(place) => Ok((row, place as usize)),
            None => bail!(Conflict, "it {verb} row {}", self.frame.labels.quoted(row)),
        };
        places.iter().enumerate().map(place).collect()
    }
}

/// Whether two columns of one row hold the same value.
fn is_same(a: &Column, b: &Column) -> Result<bool> {
    if a.is_null(0) || b.is_null(0) {
        return Ok(a.is_null(0) && b.is_null(0));
    }
    if let Some((a, b)) = a.cell(0).zip(b.cell(0)) {
        let is_one =
            (a.item.address(), &a.view, a.padding) == (b.item.address(), &b.view, b.padding);
        return Ok(is_one || a.load()? == b.load()?);
    }
    Ok(match (&a.data, &b.data, &a.kind) {
        (Data::Plain(a), Data::Plain(b), _) => arrow_array::ArrayRef::eq(a, b),
        (_, _, Kind::Dataset(_)) => match cell(a, 0)?.zip(cell(b, 0)?) {
            Some((a, b)) => Rows::of(&a)?.require_same(&Rows::of(&b)?).is_ok(),
            None => false,
        },
        _ => a.dereferenced()? == b.dereferenced()?,
    })
}

/// Rows are told apart by their labels if the operator `keeps_labels`, and else only by position.
pub fn check_table(
    effect: Effect,
    inputs: &[&Frame],
    after: &Rows<'_>,
    keeps_labels: bool,
) -> Result {
    if effect == Effect::Mint {
        return Ok(());
    }
    let before = Rows::of(inputs[0])?;
    let (fields, len) = (before.shared(after), before.frame.len());
    match effect {
        Effect::Preserve => {
            if keeps_labels {
                before.require_labels(after)?
            } else {
                before.require_len(after)?
            }
            before.require_values(after, &fields, (0..len).map(|row| (row, row)))
        }
        Effect::Rewrite if keeps_labels => {
            before.places(after, "loses")?;
            before.require_len(after)
        }
        Effect::Rewrite => before.require_len(after),
        _ if !keeps_labels => {
            bail!(InvalidArgument, "rows under a new identity cannot be traced; declare `Mint`")
        }
        Effect::Drop => {
            let places = after.places(&before, "adds")?.into_iter();
            before.require_values(after, &fields, places.map(|(after, before)| (before, after)))
        }
        Effect::Extend => before.require_values(after, &fields, before.places(after, "loses")?),
        Effect::Union | Effect::Mint => check_union(inputs, after),
    }
}

/// A row that several inputs have takes its values from the first of them.
fn check_union(inputs: &[&Frame], after: &Rows<'_>) -> Result {
    let mut is_given = vec![false; after.frame.len()];
    for input in inputs {
        let before = Rows::of(input)?;
        let mut places = before.places(after, "loses")?;
        places.retain(|&(_, place)| !std::mem::replace(&mut is_given[place], true));
        before.require_values(after, &before.shared(after), places)?;
    }
    match is_given.iter().position(|given| !given) {
        Some(row) => bail!(Conflict, "it adds row {}", after.frame.labels.quoted(row)),
        None => Ok(()),
    }
}
