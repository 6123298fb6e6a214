//! Ties the arrays of exploded rows to their windows.
//!
//! `explode` marks each array on a planned dimension, which then refuses to be read. The mark is in
//! the cells, so it follows them through every verb. A slice made from the planned window lifts it.

use super::Frame;
use crate::error::Result;
use crate::expr::{Func, Node};
use crate::schema::{FieldInfo, Kind, Windowing};
use hashbrown::HashMap;

impl Frame {
    /// Drops what is known of past cuts of, or by, a field that has new values.
    pub fn forget_cuts(&mut self, field: usize) {
        let name = self.fields[field].name.clone();
        self.fields[field].cut_by.clear();
        self.fields.iter_mut().for_each(|array| array.cut_by.retain(|slice| *slice != name));
    }

    /// What a field made by `node` from these rows has to do with their windows.
    pub fn windowing(&self, field: &FieldInfo, node: &Node) -> Option<Windowing> {
        if !matches!(field.kind, Kind::Array(_)) {
            return reads_window(&self.fields, node).then_some(Windowing::Planned);
        }
        let was_uncut = node.as_handle().is_some_and(|at| self.fields[at].is_uncut());
        (field.is_uncut() || was_uncut || *node.func() == Func::Uncut).then_some(Windowing::Uncut)
    }
}

fn reads_window(fields: &[FieldInfo], node: &Node) -> bool {
    node.walk().any(|node| match node.func() {
        Func::Field(at) | Func::Stored(at) => fields.get(*at).is_some_and(FieldInfo::is_planned),
        _ => false,
    })
}

/// Writes into trees of stored columns the steps that lift the mark.
pub struct Releaser<'a> {
    fields: &'a [FieldInfo],
    has_work: bool,
    /// Each node is kept beside its result, so that its address is not used again.
    done: HashMap<(usize, bool), (Node, Node)>,
}

impl<'a> Releaser<'a> {
    pub fn new(fields: &'a [FieldInfo]) -> Self {
        let has_work = fields.iter().any(|field| field.windowing.is_some());
        Self { fields, has_work, done: HashMap::new() }
    }

    pub fn release(&mut self, node: &Node) -> Result<Node> {
        if self.has_work { self.visit(node, false) } else { Ok(node.clone()) }
    }

    /// `is_cut` says that a window cuts this node's result, or what is made of it.
    fn visit(&mut self, node: &Node, is_cut: bool) -> Result<Node> {
        if let Some((_, known)) = self.done.get(&(node.address(), is_cut)) {
            return Ok(known.clone());
        }
        let cuts = matches!(
            (node.func(), node.inputs()),
            (Func::Slice { .. } | Func::SliceRelative, [_, by, ..]) if reads_window(self.fields, by)
        );
        let mut inputs = Vec::with_capacity(node.inputs().len());
        for (at, input) in node.inputs().iter().enumerate() {
            inputs.push(self.visit(input, is_cut || (cuts && at == 0))?);
        }
        let released = self.rebuild(node, inputs, is_cut, cuts)?;
        self.done.insert((node.address(), is_cut), (node.clone(), released.clone()));
        Ok(released)
    }

    fn rebuild(
        &self,
        node: &Node,
        mut inputs: Vec<Node>,
        is_cut: bool,
        cuts: bool,
    ) -> Result<Node> {
        let is_free = |field: &FieldInfo| {
            matches!(field.kind, Kind::Array(_)) && (is_cut || field.is_uncut())
        };
        match node.func() {
            Func::Stored(at) if self.fields.get(*at).is_some_and(is_free) => {
                return node.clone().then(Func::Uncut);
            }
            Func::AwaitWindow if is_cut => return Node::new(Func::Uncut, inputs),
            Func::Slice { .. } if cuts => {
                inputs[0] = Node::new(Func::Covering, inputs[..2].into())?
            }
            _ => {}
        }
        match inputs.iter().map(Node::address).eq(node.inputs().iter().map(Node::address)) {
            true => Ok(node.clone()),
            false => Node::new(node.func().clone(), inputs),
        }
    }
}
