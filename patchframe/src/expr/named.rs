//! Expressions under names that are known only at run time.

use super::{Expr, FieldSet, Level, Node, PerRow, arena};
use crate::error::{Result, ensure};
use crate::schema::{ErasedCols, FieldInfo, Value};
use crate::util::debug::opaque_debug;
use hashbrown::HashSet;

/// Some expressions, each with the name of the field that it makes: from [`Expr::named`] or
/// [`across`](ErasedCols::across).
#[must_use]
pub struct Named<L = PerRow>(Result<Vec<Entry<L>>>);
opaque_debug!(Named<L>);

struct Entry<L> {
    field: FieldInfo,
    value: Expr<(), L>,
    /// The field that a selector picked for it.
    picked: Option<usize>,
}

/// A field, and the tree of its values.
pub type NamedNode = (FieldInfo, Node);

impl<T: Value, L: Level> Expr<T, L> {
    /// As the field `name`, for a verb such as [`with_columns`](crate::Dataset::with_columns).
    pub fn named(self, name: &str) -> Named<L> {
        let field = FieldInfo::of::<T>(name);
        Named(Ok(vec![Entry { field, value: Expr::at(self.0), picked: None }]))
    }
}

impl ErasedCols<PerRow> {
    /// What `make` gives for each of these fields, under that field's name. The verb fails unless
    /// they all hold `T`s; [`AnyValue`](crate::schema::AnyValue) takes any type.
    ///
    /// A [`Selector`](super::Selector) passes over the index and the keys of a grouping.
    pub fn across<F: FieldSet, T: Value, U: Value, L: Level>(
        self,
        fields: F,
        mut make: impl FnMut(Expr<T>) -> Expr<U, L>,
    ) -> Named<L> {
        let chosen = arena::fields(self.first, self.len, |all| {
            let positions = fields.positions(all, None)?;
            Ok(positions.into_iter().map(|at| (at, all[at].name.clone())).collect::<Vec<_>>())
        });
        Named(chosen.map(|chosen| {
            let entries = chosen.iter().map(|(at, name)| Entry {
                field: FieldInfo::of::<U>(name),
                value: Expr::at(make(self.col::<T>(name)).0),
                picked: F::IS_RULE.0.then_some(self.first.index as usize + at),
            });
            entries.collect()
        }))
    }
}

impl<L> Named<L> {
    /// With each name changed to what `rename` gives for it.
    pub fn renamed(mut self, mut rename: impl FnMut(&str) -> String) -> Self {
        for Entry { field, .. } in self.0.iter_mut().flatten() {
            *field = FieldInfo::new(&rename(&field.name), field.kind.clone(), field.nullable);
        }
        self
    }

    /// With `prefix` before each name.
    pub fn prefixed(self, prefix: &str) -> Self {
        self.renamed(|name| format!("{prefix}{name}"))
    }

    /// With `suffix` after each name.
    pub fn suffixed(self, suffix: &str) -> Self {
        self.renamed(|name| format!("{name}{suffix}"))
    }

    /// Each field with its tree, but for those that a selector made of the `spared` fields.
    pub(crate) fn nodes(
        all: impl IntoIterator<Item = Self>,
        spared: &[usize],
    ) -> Result<Vec<NamedNode>> {
        let (mut nodes, mut seen) = (Vec::new(), HashSet::new());
        for named in all {
            for Entry { field, value, picked } in named.0? {
                if picked.is_none_or(|at| !spared.contains(&at)) {
                    let name = field.name.clone();
                    ensure!(seen.insert(name.clone()), Conflict, "two results are named `{name}`");
                    nodes.push((field, arena::node(value.0).map_err(|e| e.in_field(&name))?));
                }
            }
        }
        Ok(nodes)
    }
}
