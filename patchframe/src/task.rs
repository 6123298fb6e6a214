//! The work on one partition, with only the columns that it reads.

use crate::dataset::{Bound, Frame};
use crate::error::Result;
use crate::expr::{Func, Node};
use crate::io::place;
use crate::schema::{Column, FieldInfo, Labels};
use crate::source::Item;
use crate::store::ArrayStore;
use crate::store::offload::{self, StoreRecipe};
use crate::util::parallel::Stop;
use arrow_array::UInt32Array;
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub columns: Vec<Column>,
    labels: Column,
    pub nodes: Vec<Node>,
    fields: Vec<FieldInfo>,
    /// Where the arrays that the nodes give are put, if anywhere.
    pub store: Option<StoreRecipe>,
}

#[derive(Serialize, Deserialize)]
pub struct Done {
    pub columns: Vec<Column>,
    /// The names that were put in a store.
    pub written: Vec<String>,
}

impl Task {
    /// The work on all rows.
    pub fn new(frame: &Frame, bound: Bound, store: Option<StoreRecipe>) -> Result<Self> {
        let (mut columns, mut places) = (Vec::new(), HashMap::new());
        let mut narrow = |node: &Node| {
            let mut add = |column: &Column| {
                columns.push(column.clone());
                columns.len() - 1
            };
            let at = match node.func() {
                Func::Stored(at) => *places.entry(*at).or_insert_with(|| add(&frame.columns[*at])),
                Func::Values(values) => add(values),
                _ => return Ok(None),
            };
            Ok(Some(Node::leaf(Func::Stored(at))))
        };
        let nodes = bound.nodes.iter().map(|it| it.rewrite(&mut narrow)).collect::<Result<_>>()?;
        let labels = frame.labels.column().clone();
        Ok(Self { columns, labels, nodes, fields: bound.fields, store })
    }

    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn take(&self, rows: &UInt32Array) -> Result<Self> {
        Ok(Self {
            columns: self.columns.iter().map(|it| it.take(rows)).collect::<Result<_>>()?,
            labels: self.labels.take(rows)?,
            nodes: self.nodes.clone(),
            fields: self.fields.clone(),
            store: self.store.clone(),
        })
    }

    /// `store` is the one that the task names.
    pub fn run(&self, store: Option<&dyn ArrayStore>, stop: Stop<'_>) -> Result<Done> {
        let labels = Labels::new(None, self.labels.clone());
        let frame = Frame::unchecked(Vec::new(), self.columns.clone(), labels);
        let bound = Bound { nodes: self.nodes.clone(), fields: self.fields.clone() };
        place::on_io_threads(Item::any_is_remote(), || {
            let (columns, written) = match store {
                Some(store) => offload::put_all(&frame, &bound, store, stop)?,
                None => (frame.evaluate_until(&bound, stop)?, Vec::new()),
            };
            Ok(Done { columns, written })
        })
    }
}
