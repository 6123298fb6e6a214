//! Lets the native engine read only the columns, blocks and rows of a scan that later steps need.
//!
//! The scan gives some of its rows, and blanks for the columns that nothing reads. The steps then run
//! as ever, and only the last of them, whose result is the same as on the whole table, is remembered.

use super::Engine;
use crate::column::Data;
use crate::dataset::{Call, Frame, Program};
use crate::error::Result;
use crate::expr::eval::truth;
use crate::expr::{Func, Node};
use crate::ops::aggregate::Aggregation;
use crate::ops::project::Project;
use crate::ops::rows::ChooseRows;
use crate::schema::{Column, Labels};
use crate::tables::scan::{Piece, Scan};
use crate::util::parallel;
use arrow_array::{ArrayRef, UInt32Array, make_array};
use std::sync::Arc;

/// Runs each scan with the steps that alone use it. Those steps know their results for as long as
/// the frames that this gives are held.
pub fn run_scans(program: &Program, engine: &Engine) -> Result<Vec<Arc<Frame>>> {
    let (first, mut held, mut scans) = (program.inputs.len(), Vec::new(), Vec::new());
    let mut users = vec![Vec::new(); first + program.calls.len()];
    users[program.result].push(None);
    for (at, call) in program.calls.iter().enumerate().rev() {
        if users[first + at].is_empty() {
            continue;
        }
        match call.memory.as_ref().and_then(|memory| memory.result()) {
            Some(result) => held.push(result),
            None => {
                call.inputs.iter().for_each(|&input| users[input].push(Some(at)));
                scans.extend(call.op.get::<Scan>().map(|scan| (at, scan)));
            }
        }
    }
    for (start, scan) in scans.into_iter().rev() {
        let only_user = |&at: &usize| match users[first + at][..] {
            [Some(user)] if nodes(&program.calls[user]).is_some() => Some(user),
            _ => None,
        };
        let chain: Vec<_> = std::iter::successors(Some(start), only_user).collect();
        if chain.len() > 1 && chain.iter().all(|&at| program.calls[at].memory.is_some()) {
            held.push(run(program, scan, &chain, engine)?);
        }
    }
    Ok(held)
}

/// The expressions of a step, if it is one whose needs are known.
pub fn nodes(call: &Call) -> Option<Vec<&Node>> {
    if let Some(Project { outputs, .. }) = call.op.get() {
        return Some(outputs.iter().map(|output| &output.1).collect());
    }
    if let Some(Aggregation { keys, values, .. }) = call.op.get() {
        return Some(keys.iter().chain(values).collect());
    }
    Some(match call.op.get()? {
        ChooseRows::Filter(test) => vec![test],
        ChooseRows::Sort(keys) => keys.iter().map(|key| &key.0).collect(),
        ChooseRows::Distinct(keys) => keys.iter().collect(),
        _ => Vec::new(),
    })
}

pub fn reads_labels(node: &Node) -> bool {
    node.walk().any(|node| *node.func() == Func::Label)
}

fn run(program: &Program, scan: &Scan, chain: &[usize], engine: &Engine) -> Result<Arc<Frame>> {
    let calls: Vec<_> = chain.iter().map(|&at| &program.calls[at]).collect();
    let (tests, limit) = row_needs(&calls)?;
    let reading = Reading { scan, columns: column_needs(scan, &calls), tests, engine };
    let mut frame = None;
    for (&at, call) in chain.iter().zip(&calls) {
        let memory = call.memory.as_ref().expect("only such calls are chained");
        let inputs = Vec::from_iter(frame.as_ref());
        let made = if inputs.is_empty() { reading.frame(limit) } else { call.op.run(&inputs) };
        let made = memory.stamp(made.map_err(|error| program.with_context(at, error))?, &inputs);
        if Some(&at) == chain.last() {
            return memory.keep(made).map_err(|error| program.with_context(at, error));
        }
        frame = Some(made);
    }
    unreachable!("a chain has a last step")
}

/// The tests that a row of the scan must pass to matter, and how many such rows are enough.
fn row_needs(calls: &[&Call]) -> Result<(Vec<Node>, Option<usize>)> {
    let is_simple = |node: &Node| node.is_per_row() && !node.is_costly() && !reads_labels(node);
    let (mut fields, mut tests) = (calls[0].rehearsed.field_nodes(), Vec::new());
    for [before, call] in calls.array_windows() {
        let is_uncoupled = before.rehearsed.couplings.0.is_empty();
        let of_scan =
            |node: &Node| node.rewrite(&mut |it| Ok(it.as_field().map(|at| fields[at].clone())));
        match (call.op.get(), call.op.get::<Project>()) {
            (Some(ChooseRows::Head(rows)), _) => return Ok((tests, Some(*rows))),
            _ if !nodes(call).into_iter().flatten().all(is_simple) => break,
            (Some(ChooseRows::Filter(test)), _)
                if test.fields().all(|at| !before.rehearsed.couplings.produces(at)) =>
            {
                let Ok(test) = of_scan(test) else { break };
                tests.push(test);
            }
            // Dropping the index numbers the rows afresh, so they must all be there.
            (_, Some(project))
                if is_uncoupled
                    && (project.index.is_some() || before.rehearsed.index.is_none()) =>
            {
                let Ok(made) = project.outputs.iter().map(|it| of_scan(&it.1)).collect() else {
                    break;
                };
                fields = made;
            }
            _ => break,
        }
    }
    Ok((tests, None))
}

/// The columns of the scan that the last of `calls` depends on, in order.
fn column_needs(scan: &Scan, calls: &[&Call]) -> Vec<usize> {
    let mut needed = vec![true; calls[calls.len() - 1].rehearsed.fields.len()];
    for [before, call] in calls.array_windows().rev() {
        let (input, after) = (&before.rehearsed, std::mem::take(&mut needed));
        let mut read = nodes(call).unwrap_or_default();
        if call.op.get::<Project>().is_some() {
            let mut is_needed = after.iter();
            read.retain(|node| is_needed.next() == Some(&true) || node.as_field().is_none());
        }
        needed = if call.op.get::<ChooseRows>().is_some() {
            after
        } else {
            vec![false; input.fields.len()]
        };
        let coupled = input.couplings.0.iter().flat_map(|coupling| coupling.positions());
        let has_no_blank =
            (0..needed.len()).filter(|&at| !matches!(input.columns[at].data, Data::Plain(_)));
        for at in read
            .into_iter()
            .flat_map(Node::fields)
            .chain(coupled)
            .chain(input.index)
            .chain(has_no_blank)
        {
            needed[at] = true;
        }
    }
    (0..scan.wires.len()).filter(|&at| needed.get(at) != Some(&false)).collect()
}

struct Reading<'a> {
    scan: &'a Scan,
    columns: Vec<usize>,
    tests: Vec<Node>,
    engine: &'a Engine,
}

/// What is kept of one block.
#[derive(Default)]
struct Kept {
    /// The rows that it has, as far as it was read.
    rows: usize,
    /// Where in it the rows that are kept lie.
    places: Vec<usize>,
    /// How many of those are sure to pass the tests.
    passed: usize,
    pieces: Vec<Vec<ArrayRef>>,
}

impl Reading<'_> {
    fn frame(&self, limit: Option<usize>) -> Result<Frame> {
        let (Scan { blocks, outline, wires, .. }, sizes) = (self.scan, self.scan.blocks.sizes());
        let bound = outline.bind(&self.tests)?;
        let restrictions: Vec<_> = bound.nodes.iter().flat_map(Node::restrictions).collect();
        let block = |at: usize, most: usize| match sizes[at].or(self.scan.labels().map(|_| 0)) {
            // Rows that are labelled by their number can be passed over only if that is known.
            Some(rows) if !restrictions.iter().all(|it| blocks.may_hold(at, it)) => {
                Ok(Kept { rows, ..Kept::default() })
            }
            _ => self.block(at, most),
        };
        let mut kept = Vec::new();
        match limit {
            None => kept = parallel::try_map(0..sizes.len(), |at| block(at, usize::MAX))?,
            Some(mut lacking) => {
                while lacking > 0 && kept.len() < sizes.len() {
                    lacking =
                        lacking.saturating_sub(kept.push_mut(block(kept.len(), lacking)?).passed);
                }
            }
        }
        self.engine.count(|read| read.columns_read += self.columns.len() as u64);

        let len = kept.iter().map(|block| block.places.len()).sum();
        Labels::check_count(len)?;
        let column = |at: usize| match self.columns.binary_search(&at) {
            Ok(read) => {
                let pieces = kept.iter().flat_map(|block| &block.pieces);
                wires[at].join(&Vec::from_iter(pieces.map(|piece| &*piece[read])))
            }
            Err(_) => blank(&outline.columns[at], len),
        };
        let mut columns = parallel::try_map(0..wires.len(), column)?;
        let labels = match self.scan.labels() {
            Some(at) => Labels::new(None, columns[at].clone()),
            None if kept.iter().all(|block| block.places.len() == block.rows) => {
                Labels::counting(len)?
            }
            None => {
                let starts = kept
                    .iter()
                    .scan(0, |end, block| Some(std::mem::replace(end, *end + block.rows)));
                let numbers = kept.iter().zip(starts).flat_map(|(block, start)| {
                    block.places.iter().map(move |at| (start + at) as u64)
                });
                Labels::new(None, Column::of(numbers)?)
            }
        };
        columns.truncate(outline.fields.len());
        outline.filled(columns, &labels)
    }

    /// Reads a block until `most` of its rows have passed.
    fn block(&self, at: usize, most: usize) -> Result<Kept> {
        let (mut kept, mut pieces) = (Kept::default(), self.scan.blocks.read(at, &self.columns)?);
        while kept.passed < most
            && let Some(piece) = pieces.next().transpose()?
        {
            self.engine.count(|read| read.rows_read += piece.rows as u64);
            // The step itself reports a test that fails, so it is given every row.
            let passing = self.passing(&piece).ok();
            kept.passed += passing.as_ref().map_or(0, Vec::len);
            let rows = passing.unwrap_or_else(|| (0..piece.rows as u32).collect());
            kept.places.extend(rows.iter().map(|&row| kept.rows + row as usize));
            kept.rows += piece.rows;
            let rows = UInt32Array::from(rows);
            let take = |array: ArrayRef| match rows.len() == piece.rows {
                true => Ok(array),
                false => {
                    crate::tables::arrow::compact(&arrow_select::take::take(&array, &rows, None)?)
                }
            };
            kept.pieces.push(piece.arrays.into_iter().map(take).collect::<Result<_, _>>()?);
        }
        Ok(kept)
    }

    fn passing(&self, piece: &Piece) -> Result<Vec<u32>> {
        let (Scan { outline, wires, .. }, mut rows) =
            (self.scan, Vec::from_iter(0..piece.rows as u32));
        if self.tests.is_empty() {
            return Ok(rows);
        }
        let mut columns = outline.columns.clone();
        for at in self.tests.iter().flat_map(Node::fields).collect::<hashbrown::HashSet<_>>() {
            let read = self.columns.partition_point(|&column| column < at);
            columns[at] = wires[at].decode(&piece.arrays[read])?;
        }
        let frame = Frame::unchecked(Vec::new(), columns, Labels::counting(piece.rows)?);
        for test in &self.tests {
            let bound =
                crate::dataset::Bound { nodes: vec![test.clone()], fields: outline.fields.clone() };
            let some = (rows.len() < piece.rows).then_some(&rows[..]);
            let holds = truth(&frame.evaluate(&bound, some)?[0])?;
            rows = holds.set_indices().map(|at| rows[at]).collect();
        }
        Ok(rows)
    }
}

/// `len` zeros, or empty texts or lists, of the kind of `like`.
fn blank(like: &Column, len: usize) -> Result<Column> {
    let nulls = Column::nulls(&like.kind, len);
    let filled = nulls.array()?.to_data().into_builder().nulls(None).build();
    Ok(filled.map_or(nulls, |data| Column::plain(like.kind.clone(), make_array(data))))
}
