//! Where expressions live while a verb's closure runs.
//!
//! Each verb call opens an arena on its thread and frees it on return. A slot names its arena, so
//! one from any other verb is refused. Building cannot fail on the spot: a fault is kept in the
//! slot, and reported when the verb collects its result.

use super::{Func, Node};
use crate::error::{Error, Result, error};
use crate::schema::internal::{Cursor, Slot};
use crate::schema::{FieldInfo, Kind};
use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

/// What is made outside any verb. No arena has this number, and nothing is stored for it.
const NOWHERE: Slot = Slot { scope: 0, index: 0 };

thread_local! {
    /// Innermost last, since a closure may itself call a verb.
    static OPEN: RefCell<Vec<Arena>> = const { RefCell::new(Vec::new()) };
}

struct Arena {
    scope: u64,
    fields: Vec<FieldInfo>,
    /// The fields first, in order.
    nodes: Vec<Result<Node>>,
}

impl Arena {
    fn node(&self, slot: Slot) -> Result<Node> {
        let own = self.nodes.get(slot.index as usize).filter(|_| slot.scope == self.scope);
        own.cloned().unwrap_or_else(|| Err(foreign()))
    }
}

fn foreign() -> Error {
    error!(
        ForeignHandle,
        "an expression was made outside this verb; build it in the verb's closure"
    )
}

fn innermost<T>(work: impl FnOnce(&mut Arena) -> T) -> Option<T> {
    OPEN.with_borrow_mut(|open| open.last_mut().map(work))
}

/// An open arena. Dropping it, in a panic too, frees every expression in it.
pub struct Scope(u64);

impl Scope {
    pub fn open(fields: &[FieldInfo]) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(NOWHERE.scope + 1);
        let scope = NEXT.fetch_add(1, Ordering::Relaxed);
        let nodes = (0..fields.len()).map(|at| Ok(Node::field(at))).collect();
        OPEN.with_borrow_mut(|open| open.push(Arena { scope, fields: fields.to_vec(), nodes }));
        Self(scope)
    }

    /// Lets `make` take the handles of `fields`, which this scope was opened with.
    pub fn handles<H>(&self, fields: &[FieldInfo], make: impl FnOnce(&mut Cursor<'_>) -> H) -> H {
        make(&mut Cursor { fields, slot: &|at| Slot { scope: self.0, index: at as u32 }, at: 0 })
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        // Freed outside the borrow, since a closure in it may call a verb as it drops.
        drop(OPEN.with_borrow_mut(Vec::pop));
    }
}

/// The tree in `slot`, or the first fault in building it.
pub fn node(slot: Slot) -> Result<Node> {
    innermost(|arena| arena.node(slot)).unwrap_or_else(|| Err(foreign()))
}

pub fn nodes(slots: &[Slot]) -> Result<Vec<Node>> {
    slots.iter().copied().map(node).collect()
}

pub fn store(node: Result<Node>) -> Slot {
    let stored = innermost(|arena| {
        arena.nodes.push(node);
        Slot { scope: arena.scope, index: arena.nodes.len() as u32 - 1 }
    });
    stored.unwrap_or(NOWHERE)
}

pub fn call(func: Result<Func>, inputs: &[Slot]) -> Slot {
    store(func.and_then(|func| Node::new(func, nodes(inputs)?)))
}

/// The kind of every field of the verb whose closure is running.
pub fn kinds() -> Vec<Kind> {
    innermost(|arena| arena.fields.iter().map(|field| field.kind.clone()).collect())
        .unwrap_or_default()
}

/// The `len` fields from the one in `first`.
pub fn fields<T>(first: Slot, len: u32, read: impl FnOnce(&[FieldInfo]) -> Result<T>) -> Result<T> {
    let range = first.index as usize..(first.index + len) as usize;
    let read =
        innermost(|arena| arena.fields.get(range).filter(|_| arena.scope == first.scope).map(read));
    read.flatten().unwrap_or_else(|| Err(foreign()))
}
