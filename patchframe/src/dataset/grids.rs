//! Finds the arrays that one slice cuts, which must lie on one grid.

use super::{Coupling, Frame};
use crate::dims::{Dimension, Distance, Time, X, Y, Z};
use crate::expr::{Func, Node};
use crate::source::derived::{Along, AnyStep};

impl Frame {
    /// The coupled arrays whose grids may be compared with another when `nodes` are read.
    pub fn grid_peers(&self, nodes: &[Node]) -> Vec<usize> {
        let coupled = self.couplings.upstream(nodes.iter().flat_map(Node::fields));
        let rules = coupled.into_iter().flat_map(|at| self.couplings.of(at)).map(|it| &it.rule);
        let asked = nodes.iter().chain(rules).filter_map(cuts);
        let slices: Vec<_> = asked.flat_map(|(_, slices)| slices).collect();
        let all = self.couplings.0.iter().filter_map(|coupling| {
            let (array, own) = cuts(&coupling.rule)?;
            own.iter().any(|slice| slices.contains(slice)).then_some([array, coupling.output])
        });
        all.flatten().collect()
    }
}

/// The field that `node` is a view of, and each slice on the way that asks for a shared grid.
fn cuts(mut node: &Node) -> Option<(usize, Vec<&Node>)> {
    let mut slices = Vec::new();
    loop {
        match (node.func(), node.inputs()) {
            (Func::Field(field), _) => return Some((*field, slices)),
            (Func::Slice { any_grid: false }, [_, slice]) => slices.push(slice),
            (Func::Slice { .. } | Func::OutOfBounds(_) | Func::Fill(_) | Func::Materialize, _) => {}
            (Func::Required(_) | Func::SliceRelative | Func::Uncut, _) => {}
            (Func::Declare(_) | Func::Unaugmented | Func::Padded(_), _) => {}
            (Func::Step(step, _), _) if slices.is_empty() || keeps_grid(step) => {}
            _ => return None,
        }
        node = node.inputs().first()?;
    }
}

/// `nodes`, with each slicing told of the other fields that the same slice cuts, there or in
/// `couplings`.
pub fn sharing_grids(nodes: &[Node], couplings: &[Coupling]) -> Vec<Node> {
    let rules = nodes.iter().chain(couplings.iter().map(|coupling| &coupling.rule));
    let all: Vec<_> = rules.filter_map(cuts).filter(|(_, slices)| !slices.is_empty()).collect();
    let share = |root: &Node| {
        let (field, _) = cuts(root).filter(|_| all.len() > 1)?;
        let shared = root.rewrite(&mut |node| {
            let (Func::Slice { any_grid: false }, [_, slice]) = (node.func(), node.inputs()) else {
                return Ok(None);
            };
            let others =
                all.iter().filter(|(other, slices)| *other != field && slices.contains(&slice));
            let others: Vec<_> =
                others.map(|(other, _)| Node::leaf(Func::Stored(*other))).collect();
            let inputs = node.inputs().iter().cloned().chain(others.iter().cloned());
            (!others.is_empty())
                .then(|| Node::new(node.func().clone(), inputs.collect()))
                .transpose()
        });
        shared.ok()
    };
    nodes.iter().map(|node| share(node).unwrap_or_else(|| node.clone())).collect()
}

/// Whether a slice of the step's result falls where it would on its input.
fn keeps_grid(step: &AnyStep) -> bool {
    let dims = [Z::NAME, Y::NAME, X::NAME, Time::NAME, Distance::NAME];
    dims.into_iter().all(|dim| matches!(step.along(dim), Along::Near(_)))
}
