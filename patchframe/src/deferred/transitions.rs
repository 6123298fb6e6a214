//! What an operator declares about each of a dataset's five parts.

use std::fmt;

/// What an operator does to one part of its first input.
///
/// A part is a set of entries: the schema has fields, the table has rows, and the sources have
/// provenance records and metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Effect {
    /// Leaves it as it is. Fields and rows keep their order.
    Preserve,
    /// Only adds entries.
    Extend,
    /// Changes or reorders entries, and keeps their number. Rows keep their index values. Of the
    /// identity: takes that of another input, or of a dataset in a cell.
    Rewrite,
    /// Makes it anew. Of the identity: one that no other dataset has.
    Mint,
    /// Has the entries of every input, and no others. Of the identity: keeps one that all inputs
    /// share, and otherwise mints one.
    Union,
    /// Only removes entries. Those that are left may be in any order.
    Drop,
}

/// The four kinds of operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Family {
    /// The next form of one dataset.
    Unary,
    /// A dataset from none.
    Creation,
    /// A new dataset whose rows point at those of its inputs.
    Plan,
    /// One dataset from several.
    Composition,
}

/// An operator's family, and its [`Effect`] on each part of a dataset.
///
/// A part that is not declared passes through:
///
/// - The sources of every input are added to the result.
/// - Rows that were built anew get the input's identity back, if their index values are the
///   input's or, where there is no index field, if they are the same rows in the same order.
///   Otherwise the call is an error, as it is when a coupling is lost.
/// - The schema and the table are taken to be preserved.
///
/// [`assert_operator_contract`](crate::testing::assert_operator_contract) checks all five.
///
/// ```
/// use patchframe::deferred::{Effect, Family, Transitions};
///
/// let like_a_filter = Transitions::unary().table(Effect::Drop);
/// assert_eq!(like_a_filter.family(), Family::Unary);
/// assert_eq!(like_a_filter.to_string(), "unary, table: drop");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Transitions {
    family: Family,
    pub(crate) schema: Option<Effect>,
    pub(crate) table: Option<Effect>,
    pub(crate) couplings: Option<Effect>,
    pub(crate) sources: Option<Effect>,
    pub(crate) identity: Option<Effect>,
}

impl Transitions {
    const fn all_but_sources(family: Family, all: Option<Effect>) -> Self {
        Self { family, schema: all, table: all, couplings: all, sources: None, identity: all }
    }

    /// Everything passes through.
    pub const fn unary() -> Self {
        Self::all_but_sources(Family::Unary, None)
    }

    /// Everything is minted.
    pub const fn creation() -> Self {
        Self::all_but_sources(Family::Creation, Some(Effect::Mint)).sources(Effect::Mint)
    }

    /// The sources pass through, and the rest is minted.
    ///
    /// References that you wrote down in a field `source` or `left` are tied to the first input,
    /// and in `right` to the second, so that the plan fits no other dataset.
    pub const fn plan() -> Self {
        Self::all_but_sources(Family::Plan, Some(Effect::Mint))
    }

    /// The sources pass through, and the rest is a union.
    pub const fn composition() -> Self {
        Self::all_but_sources(Family::Composition, Some(Effect::Union))
    }

    /// Declares what happens to the fields.
    pub const fn schema(self, effect: Effect) -> Self {
        Self { schema: Some(effect), ..self }
    }

    /// Declares what happens to the rows, and to the values of the fields that stay.
    pub const fn table(self, effect: Effect) -> Self {
        Self { table: Some(effect), ..self }
    }

    /// Declares what happens to the couplings.
    pub const fn couplings(self, effect: Effect) -> Self {
        Self { couplings: Some(effect), ..self }
    }

    /// Declares what happens to the provenance and the metadata.
    pub const fn sources(self, effect: Effect) -> Self {
        Self { sources: Some(effect), ..self }
    }

    /// Declares what happens to the identity. One can be neither extended nor dropped.
    pub const fn identity(self, effect: Effect) -> Self {
        Self { identity: Some(effect), ..self }
    }

    /// The family that it began from.
    pub const fn family(&self) -> Family {
        self.family
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Transitions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{:?}", self.family).to_lowercase())?;
        let parts = ["schema", "table", "couplings", "sources", "identity"];
        let effects = [self.schema, self.table, self.couplings, self.sources, self.identity];
        let mut declared = parts.iter().zip(effects).filter_map(|(part, it)| Some((part, it?)));
        declared.try_for_each(|(part, effect)| write!(f, ", {part}: {effect}"))
    }
}
