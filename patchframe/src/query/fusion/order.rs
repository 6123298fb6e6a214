//! Values as keys that DataFusion orders and groups as the native kernels do.

use super::kernel::Kernel;
use super::names::Names;
use super::relation::{OrderKey, Relation, Wired};
use super::work::Work;
use crate::array::DType;
use crate::column::Wire;
use crate::error::Result;
use crate::schema::Kind;
use arrow_schema::DataType;
use datafusion::logical_expr::Expr;

/// The kind of the values that a reference names. Any other kind is itself.
pub fn dereferenced(mut kind: &Kind) -> &Kind {
    while let Kind::Ref(key) = kind {
        kind = key;
    }
    kind
}

pub fn is_own_key(column: &Wired) -> bool {
    column.wire.is_plain() && !column.wire.kind.is_float()
}

/// The values of `column`, with nothing that the optimiser knows of their order or uniqueness.
pub fn opaque(column: &Wired, names: &Names) -> (Expr, Wire) {
    let kernel = Kernel::new(names, "same", column.wire.data_type.clone(), Work::Same);
    (kernel.call(vec![column.expr()]), column.wire.clone())
}

/// `column` as plain values. A float becomes its ordinal, in which NaN is `nan`.
pub fn key(column: &Wired, nan: u64, names: &Names) -> (Expr, Wire) {
    let (own, kind) = (column.wire.clone(), dereferenced(&column.wire.kind).clone());
    if is_own_key(column) {
        return (column.expr(), own);
    }
    let wire = Wire::plain(if kind.is_float() { Kind::Number(DType::U64) } else { kind });
    let kernel = Kernel::new(names, "key", wire.data_type.clone(), Work::Key { wire: own, nan });
    (kernel.call(vec![column.expr()]), wire)
}

impl Relation {
    /// Sorts by `keys`, each with whether it descends, and then as before.
    pub fn sort_by(&mut self, keys: Vec<(Wired, bool)>) -> Result {
        let last = |descends| if descends { 0 } else { u64::MAX };
        let plain = |(column, descends): &(Wired, bool)| key(column, last(*descends), &self.names);
        let columns = self.add(keys.iter().map(|it| ("key", plain(it))).collect())?;
        let keys = columns
            .into_iter()
            .zip(keys)
            .map(|(column, (_, descends))| OrderKey { column, descends });
        let mut seen = hashbrown::HashSet::new();
        let all = keys.chain(std::mem::take(&mut self.order));
        self.order = all.filter(|key| seen.insert(key.column.name.clone())).collect();
        Ok(())
    }

    /// Keeps later steps from relying on the order in which a join gives its rows. The optimiser
    /// would, but a shuffle or a change of sides on a cluster leaves them in another.
    pub fn distrust_order(&mut self) -> Result {
        let keys: Vec<_> = self.order.iter().map(|key| key.column.clone()).collect();
        let copies = keys.iter().map(|key| (&*key.name, opaque(key, &self.names))).collect();
        let copies = self.add(copies)?;
        for column in self.all_mut() {
            if let Some(at) = keys.iter().position(|key| key.name == column.name) {
                column.name.clone_from(&copies[at].name);
            }
        }
        Ok(())
    }

    /// One ascending value for each row's place in the order, which is never null.
    pub fn place(&self) -> (Expr, Wire) {
        if let [OrderKey { column, descends: false }] = &self.order[..] {
            return (column.expr(), column.wire.clone());
        }
        let work = Work::Order(self.order.iter().map(|key| key.descends).collect());
        let kernel = Kernel::new(&self.names, "place", DataType::Binary, work);
        let keys = self.order.iter().map(|key| key.column.expr()).collect();
        (kernel.call(keys), Wire::plain(Kind::Other(DataType::Binary)))
    }
}
