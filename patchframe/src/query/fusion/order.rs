//! Values as keys that DataFusion orders and groups as the native kernels do.

use super::kernel::Kernel;
use super::relation::{OrderKey, Relation, Wired};
use super::work::Work;
use crate::array::DType;
use crate::error::Result;
use crate::schema::Kind;
use crate::schema::column::Wire;
use arrow_schema::DataType;
use datafusion::logical_expr::Expr;

/// The kind of the values that a reference names. Any other kind is itself.
pub fn dereferenced(mut kind: &Kind) -> &Kind {
    while let Kind::Ref(key) = kind {
        kind = key;
    }
    kind
}

/// `column` as plain values. A float becomes its ordinal, in which NaN is `nan`.
pub fn key(column: &Wired, nan: u64) -> (Expr, Wire) {
    let (own, kind) = (column.wire.clone(), dereferenced(&column.wire.kind).clone());
    if own.is_plain() && !kind.is_float() {
        return (column.expr(), own);
    }
    let wire = Wire::plain(if kind.is_float() { Kind::Number(DType::U64) } else { kind });
    let kernel = Kernel::new("key", wire.data_type.clone(), Work::Key { wire: own, nan });
    (kernel.call(vec![column.expr()]), wire)
}

impl Relation {
    /// Sorts by `keys`, each with whether it descends, and then as before.
    pub fn sort_by(&mut self, keys: Vec<(Wired, bool)>) -> Result {
        let last = |descends| if descends { 0 } else { u64::MAX };
        let columns = self
            .add(keys.iter().map(|(it, descends)| ("key", key(it, last(*descends)))).collect())?;
        let keys = columns
            .into_iter()
            .zip(keys)
            .map(|(column, (_, descends))| OrderKey { column, descends });
        let mut seen = hashbrown::HashSet::new();
        let all = keys.chain(std::mem::take(&mut self.order));
        self.order = all.filter(|key| seen.insert(key.column.name.clone())).collect();
        Ok(())
    }

    /// One ascending value for each row's place in the order, which is never null.
    pub fn place(&self) -> (Expr, Wire) {
        if let [OrderKey { column, descends: false }] = &self.order[..] {
            return (column.expr(), column.wire.clone());
        }
        let work = Work::Order(self.order.iter().map(|key| key.descends).collect());
        let kernel = Kernel::new("place", DataType::Binary, work);
        let keys = self.order.iter().map(|key| key.column.expr()).collect();
        (kernel.call(keys), Wire::plain(Kind::Other(DataType::Binary)))
    }
}
