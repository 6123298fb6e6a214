//! The untyped tree behind an expression.

use super::{Func, Origin};
use crate::error::{Result, ensure};
use crate::limits;
use hashbrown::{HashMap, HashSet};
use std::sync::Arc;

/// Cheap to clone. A part that is used twice is shared, and evaluated once.
#[derive(Clone, PartialEq)]
pub struct Node(Arc<Branch>);

#[derive(PartialEq)]
struct Branch {
    func: Func,
    inputs: Vec<Node>,
    depth: usize,
    size: usize,
}

impl Node {
    pub fn new(func: Func, inputs: Vec<Node>) -> Result<Self> {
        let recurses = matches!(func, Func::When | Func::Over | Func::Window(_));
        let levels = if recurses { limits::CHOICE_LEVELS } else { 1 };
        let depth = levels + inputs.iter().map(|input| input.0.depth).max().unwrap_or(0);
        let size = 1 + inputs.iter().map(|input| input.0.size).sum::<usize>();
        let (deepest, largest) = (limits::EXPRESSION_DEPTH, limits::EXPRESSION_SIZE);
        ensure!(depth <= deepest, Limit, "an expression is nested more than {deepest} deep");
        ensure!(size <= largest, Limit, "an expression has more than {largest} operations");
        Ok(Self(Arc::new(Branch { func, inputs, depth, size })))
    }

    pub fn leaf(func: Func) -> Self {
        Self(Arc::new(Branch { func, inputs: Vec::new(), depth: 1, size: 1 }))
    }

    pub fn field(position: usize) -> Self {
        Self::leaf(Func::Field(position))
    }

    /// `func` of this node alone.
    pub fn then(self, func: Func) -> Result<Self> {
        Self::new(func, vec![self])
    }

    pub fn func(&self) -> &Func {
        &self.0.func
    }

    pub fn inputs(&self) -> &[Node] {
        &self.0.inputs
    }

    pub fn as_field(&self) -> Option<usize> {
        match self.func() {
            Func::Field(position) => Some(*position),
            _ => None,
        }
    }

    /// The field whose own handle this is. An erased field that may be null is wrapped when it is
    /// taken without its `Option`.
    pub fn as_handle(&self) -> Option<usize> {
        match (self.func(), self.inputs()) {
            (Func::Required(Some(_)), [field]) => field.as_field(),
            _ => self.as_field(),
        }
    }

    /// The same for clones of one node, for as long as any of them lives.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Whether anything else holds this node, so that its result may be wanted again.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    /// Every node of the tree, each once.
    pub fn walk(&self) -> impl Iterator<Item = &Node> {
        let (mut pending, mut seen) = (vec![self], HashSet::new());
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.inputs().iter().rev().filter(|input| seen.insert(input.address())));
            Some(node)
        })
    }

    pub fn fields(&self) -> impl Iterator<Item = usize> {
        self.walk().filter_map(Self::as_field)
    }

    /// Whether evaluating it reads samples or runs the user's code.
    pub fn is_costly(&self) -> bool {
        self.walk().any(|node| match node.func() {
            Func::Computed(code) => !matches!(code.origin, Origin::Gathered(_)),
            func => matches!(func, Func::Materialize | Func::MissingShare(_) | Func::Reduce(_)),
        })
    }

    /// Whether each row's value depends on that row alone, wherever the row stands.
    pub fn is_per_row(&self) -> bool {
        self.walk()
            .all(|node| !matches!(node.func(), Func::Values(_) | Func::Over | Func::Window(_)))
    }

    /// The tree with each node that `replace` answers for replaced, from the top down.
    pub fn rewrite(&self, replace: &mut dyn FnMut(&Node) -> Result<Option<Node>>) -> Result<Self> {
        self.rewrite_shared(replace, &mut HashMap::new())
    }

    fn rewrite_shared(
        &self,
        replace: &mut dyn FnMut(&Node) -> Result<Option<Node>>,
        done: &mut HashMap<usize, Node>,
    ) -> Result<Self> {
        if let Some(known) = done.get(&self.address()) {
            return Ok(known.clone());
        }
        let rewritten = match replace(self)? {
            Some(replacement) => replacement,
            None => {
                let mut inputs = Vec::with_capacity(self.inputs().len());
                for input in self.inputs() {
                    inputs.push(input.rewrite_shared(replace, done)?);
                }
                let same =
                    inputs.iter().zip(self.inputs()).all(|(a, b)| a.address() == b.address());
                if same { self.clone() } else { Self::new(self.func().clone(), inputs)? }
            }
        };
        done.insert(self.address(), rewritten.clone());
        Ok(rewritten)
    }

    /// The tree with every window function and `Over` in it confined to the rows that share `keys`.
    /// Where the tree holds a key itself, that stays as it is.
    pub fn within(&self, keys: &[Node]) -> Result<Self> {
        self.confine(keys, &mut keys.iter().map(|key| (key.address(), key.clone())).collect())
    }

    fn confine(&self, keys: &[Node], done: &mut HashMap<usize, Node>) -> Result<Self> {
        if let Some(known) = done.get(&self.address()) {
            return Ok(known.clone());
        }
        let mut inputs = Vec::with_capacity(self.inputs().len());
        for input in self.inputs() {
            inputs.push(input.confine(keys, done)?);
        }
        if matches!(self.func(), Func::Over | Func::Window(_)) {
            inputs.extend_from_slice(keys);
        }
        let confined =
            match inputs.iter().map(Self::address).eq(self.inputs().iter().map(Self::address)) {
                true => self.clone(),
                false => Self::new(self.func().clone(), inputs)?,
            };
        done.insert(self.address(), confined.clone());
        Ok(confined)
    }

    /// The tree with each field moved to the position that `moved` gives.
    pub fn renumber(&self, moved: impl Fn(usize) -> Result<usize>) -> Result<Self> {
        self.rewrite(&mut |node| node.as_field().map(|at| moved(at).map(Self::field)).transpose())
    }
}
