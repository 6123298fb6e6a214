//! Verbs that give the rows another set of fields. Couplings follow their fields.

use crate::dataset::{Coupling, Dataset, Frame, Mode, Op, check_positions};
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::expr::{Cols, Contains, Func, Handles, Lacks, Node, PerRow, SelfContained, with_cols};
use crate::schema::internal::Layout;
use crate::schema::{Column, FieldInfo, Labels, Record, Schema, With};
use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// The fields of `T`, picked by name.
    ///
    /// The identity stays if `T` has the same index, or if neither schema declares one.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Tick { venue: String, price: f64 }
    /// #[derive(Schema)]
    /// struct Price { price: f64 }
    ///
    /// let ticks = Dataset::from_rows([Tick { venue: "XPAR".into(), price: 2.5 }])?;
    /// assert_eq!(ticks.select::<Price>()?.row(0)?.price, 2.5);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a field is kept without an input of its coupling, or a new index repeats an index value.
    pub fn select<T: Record>(&self) -> Result<Dataset<T, M>>
    where
        S: Contains<T>,
    {
        self.derive(Project::by_name(Layout::of::<T>()?, self.fields())?, &[])
    }

    /// A new schema, field by field: `Cols::<T> { .. }`. A field under a new name keeps its
    /// couplings.
    ///
    /// A field made by [`apply`](crate::expr::Selection::apply) becomes a coupling if its inputs
    /// are kept, and is computed now if they are not.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    ///
    /// #[derive(Schema)]
    /// struct Rating { place: String, percent: f64 }
    ///
    /// let ratings = calls.project(|c| Cols::<Rating> { place: c.site, percent: c.score * 100.0 })?;
    /// assert_eq!(ratings.row(2)?.percent, 50.0);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`select`](Self::select), or if an expression fails on a row.
    pub fn project<C: Handles<PerRow>>(
        &self,
        build: impl FnOnce(Cols<S>) -> C + SelfContained,
    ) -> Result<Dataset<C::Schema, M>> {
        let nodes = with_cols::<S, _, _>(self.fields(), build, C::nodes)?;
        self.derive(Project::new(Layout::of::<C::Schema>()?, nodes), &[])
    }

    /// Adds the fields of `Cols::<T> { .. }` to those already here. The index stays.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Tick { price: f64, size: f64 }
    /// #[derive(Schema)]
    /// struct Cost { cost: f64 }
    ///
    /// let ticks = Dataset::from_rows([Tick { price: 2.5, size: 4.0 }])?;
    /// let costed = ticks.extend(|c| Cols::<Cost> { cost: c.price * c.size })?;
    /// assert_eq!(costed.column(|c| c.cost - c.price)?[0], 7.5);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an expression fails on a row, or an erased dataset has one of the names.
    pub fn extend<C: Handles<PerRow>>(
        &self,
        build: impl FnOnce(Cols<S>) -> C + SelfContained,
    ) -> Result<Dataset<With<S, C::Schema>, M>>
    where
        S: Lacks<C::Schema>,
    {
        let nodes = with_cols::<S, _, _>(self.fields(), build, C::nodes)?;
        self.derive(Project::extending(self.frame(), Layout::of::<C::Schema>()?, nodes)?, &[])
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    pub outputs: Vec<(FieldInfo, Node)>,
    pub index: Option<usize>,
    /// Declared couplings: each array field with its slice field.
    pub sliced: Vec<(usize, usize)>,
}

impl Project {
    pub fn new(layout: Layout, nodes: Vec<Node>) -> Self {
        let outputs = layout.fields.into_iter().zip(nodes).collect();
        Self { outputs, index: layout.index, sliced: layout.sliced }
    }

    /// Every field as it is.
    pub fn all(frame: &Frame) -> Self {
        let outputs = frame.fields.iter().cloned().zip(frame.field_nodes()).collect();
        Self { outputs, index: frame.index, sliced: Vec::new() }
    }

    /// Every field as it is, and then those of a struct as a part of their own.
    pub fn extending(frame: &Frame, layout: Layout, nodes: Vec<Node>) -> Result<Self> {
        let mut added = Self::new(layout, nodes);
        added.outputs[0].0.starts_part = true;
        Self::all(frame).then(added)
    }

    /// The fields of a struct, found among `fields`. An error lists every mismatch.
    pub fn by_name(layout: Layout, fields: &[FieldInfo]) -> Result<Self> {
        let (mut nodes, mut mismatches) = (Vec::new(), Vec::new());
        for wanted in &layout.fields {
            if wanted.is_composite() {
                let part =
                    |it: &FieldInfo| nodes.get(FieldInfo::find(&layout.fields, &it.name).ok()?);
                let parts = wanted.parts.iter().filter_map(part).cloned().collect();
                nodes.push(Node::new(Func::Composite, parts)?);
                continue;
            }
            let under_file_name = |error| {
                wanted.spellings().find_map(|it| FieldInfo::find(fields, it).ok()).ok_or(error)
            };
            let default = || Ok::<_, Error>(Node::leaf(Func::Literal(wanted.defaults(1)?)));
            match FieldInfo::find(fields, &wanted.name).or_else(under_file_name) {
                Ok(at) if wanted.kind.accepts(&fields[at].kind) => {
                    nodes.push(
                        match wanted.has_default() && fields[at].nullable && !wanted.nullable {
                            true => Node::new(Func::Coalesce, vec![Node::field(at), default()?])?,
                            false => Node::field(at),
                        },
                    );
                }
                Err(error) if wanted.has_default() && error.kind() != ErrorKind::Conflict => {
                    nodes.push(default()?);
                }
                Ok(at) => {
                    let (name, found) = (&wanted.name, fields[at].type_name());
                    mismatches
                        .push(format!("field `{name}` is `{found}`, not `{}`", wanted.type_name()));
                }
                Err(error) => mismatches.push(error.to_string()),
            }
        }
        ensure!(mismatches.is_empty(), SchemaMismatch, "{}", mismatches.join("; "));
        Ok(Self::new(layout, nodes))
    }

    /// These outputs, then those of `added`, whose names must be new.
    pub fn then(mut self, added: Self) -> Result<Self> {
        let taken: HashSet<_> = self.outputs.iter().map(|(field, _)| field.name.clone()).collect();
        for (FieldInfo { name, .. }, _) in &added.outputs {
            ensure!(!taken.contains(name), Conflict, "there is a field `{name}` already");
        }
        let offset = self.outputs.len();
        self.sliced
            .extend(added.sliced.iter().map(|(array, slice)| (array + offset, slice + offset)));
        self.outputs.extend(added.outputs);
        Ok(self)
    }

    /// The couplings of the output: those that follow their fields, and those of computed fields.
    /// Also gives the outputs that must be computed now.
    pub fn couplings(&self, input: &Frame) -> Result<(Vec<Coupling>, Vec<usize>)> {
        let kept = self.outputs.iter().enumerate().rev();
        let moved: HashMap<_, _> =
            kept.filter_map(|(at, (_, node))| Some((node.as_field()?, at))).collect();
        let (mut couplings, mut now) = (Vec::new(), Vec::new());
        for (output, (field, node)) in self.outputs.iter().enumerate() {
            let renumber = |rule: &Node, own: Option<usize>| {
                rule.renumber(|at| match moved.get(&at) {
                    _ if Some(at) == own => Ok(output),
                    Some(&moved) => Ok(moved),
                    None => Err(error!(
                        Coupling,
                        "`{}` is coupled to `{}`, which would be dropped; keep both, or `consume` first",
                        field.name,
                        input.fields[at].name
                    )),
                })
            };
            match node.as_field() {
                Some(own) if Some(output) == self.index && input.couplings.produces(own) => {
                    now.push(output)
                }
                Some(own) => {
                    for coupling in input.couplings.of(own) {
                        couplings
                            .push(Coupling { output, rule: renumber(&coupling.rule, Some(own))? });
                    }
                }
                None => {
                    let lazy =
                        Some(output) != self.index && node.is_per_row() && input.is_costly(node)?;
                    match renumber(node, None) {
                        Ok(rule) if lazy => couplings.push(Coupling { output, rule }),
                        _ => now.push(output),
                    }
                }
            }
        }
        Ok((couplings, now))
    }
}

impl Frame {
    /// Whether `node` is the index field, or makes the same labels of the same fields.
    fn gives_labels(&self, node: &Node) -> bool {
        let Some(index) = self.index else { return false };
        let parts = self.fields[index].parts.iter().map(|part| self.position(&part.name).ok());
        node.as_field() == Some(index)
            || (*node.func() == Func::Composite
                && parts.eq(node.inputs().iter().map(Node::as_field)))
    }

    pub(super) fn is_costly(&self, node: &Node) -> Result<bool> {
        Ok(self.bind(std::slice::from_ref(node))?.is_costly())
    }
}

impl Op for Project {
    fn check(&self, inputs: &[&Frame]) -> Result {
        let read = self.outputs.iter().flat_map(|(_, node)| node.fields());
        check_positions(read, inputs[0].fields.len())?;
        let sliced = self.sliced.iter().flat_map(|&(array, slice)| [array, slice]);
        check_positions(sliced.chain(self.index), self.outputs.len())
    }

    fn describe(&self, inputs: &[&Frame]) -> String {
        let output = |(field, node): &(FieldInfo, Node)| match node.describe(&inputs[0].fields) {
            value if value == *field.name => value,
            value => format!("{} = {value}", field.name),
        };
        format!("project({})", self.outputs.iter().map(output).collect::<Vec<_>>().join(", "))
    }

    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let input = inputs[0];
        let (couplings, now) = self.couplings(input)?;
        let mut bound =
            input.bind(&now.iter().map(|&at| self.outputs[at].1.clone()).collect::<Vec<_>>())?;
        bound.fields = now.iter().map(|&at| self.outputs[at].0.clone()).collect();
        let mut computed: HashMap<_, _> = now.iter().zip(input.evaluate_all(&bound)?).collect();
        let mut stored = |(at, (field, node)): (usize, &(FieldInfo, Node))| {
            computed.remove(&at).unwrap_or_else(|| match node.as_field() {
                Some(own) => input.columns[own].clone(),
                None => match node.func() {
                    Func::Computed(function) => Column::nulls(&function.kind, input.len()),
                    _ => Column::nulls(&field.kind, input.len()),
                },
            })
        };
        let columns = self.outputs.iter().enumerate().map(&mut stored).collect();
        let fields: Vec<_> = self.outputs.iter().map(|(field, _)| field.clone()).collect();
        let mut frame = Frame::unchecked(fields, columns, input.labels.clone());
        for (field, (declared, node)) in frame.fields.iter_mut().zip(&self.outputs) {
            field.starts_part |= declared.starts_part;
            field.windowing = input.windowing(field, node);
            // An array stays cut by a slice that stays with it, under whatever name.
            let kept = |slice: &std::sync::Arc<str>| {
                let own = input.position(slice).ok()?;
                Some(self.outputs.iter().find(|it| it.1.as_handle() == Some(own))?.0.name.clone())
            };
            let before = node.as_handle().into_iter().flat_map(|own| &input.fields[own].cut_by);
            field.cut_by = before.filter_map(kept).collect();
        }
        frame.inherit(input);
        frame.couplings.add(couplings, &frame.fields)?;
        frame.couplings.add_declared(&self.sliced, &frame.fields)?;
        frame.check_required()?;
        for (at, (declared, _)) in self.outputs.iter().enumerate() {
            if declared.kind.narrows(&frame.columns[at].kind) {
                frame.check_arrays(at, &declared.kind)?;
                frame.columns[at].kind = declared.kind.clone();
                frame.fields[at].kind = declared.kind.clone();
            }
        }
        if !now.is_empty() {
            frame.warnings = frame.with_file_warnings();
        }
        match self.index {
            Some(at) if input.gives_labels(&self.outputs[at].1) => {
                frame.index = self.index;
            }
            None if input.index.is_some() => frame.labels = Labels::counting(input.len())?,
            index => frame.reindex(index)?,
        }
        Ok(frame)
    }
}
