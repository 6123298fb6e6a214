//! The untyped join.

use super::measured::{OverlapSearch, RankSearch};
use super::nearest_search::{Direction, NearestSearch};
use super::pairs::{Pairs, Search, matched};
use super::sides::{LEFT, RIGHT, Sides};
use super::strategy::AnyStrategy;
use super::terms::Terms;
use crate::dataset::{Frame, Op};
use crate::error::{Result, ensure, error};
use crate::expr::{Arithmetic, Func, Node};
use crate::ops::merge::Merge;
use crate::ops::plan::{JOIN_KEYS, JOIN_SIDES};
use crate::schema::{Column, FieldInfo, Kind, Labels};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Which rows match. Fields are numbered through the left side, then the right.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Matching {
    pub conditions: Vec<Node>,
    pub method: Method,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Method {
    /// The conditions alone, which must narrow the search.
    Conditions,
    AllPairs,
    SameLabel,
    Overlap([Node; 2]),
    Nearest {
        keys: [Node; 2],
        direction: Direction,
        tolerance: Option<Column>,
    },
    TopK {
        score: Node,
        k: usize,
        lowest: bool,
    },
    #[serde(skip_deserializing, serialize_with = "refuse_strategy")]
    Own {
        values: [Vec<Node>; 2],
        strategy: Arc<dyn AnyStrategy>,
    },
}

fn refuse_strategy<S: serde::Serializer>(
    _: &[Vec<Node>; 2],
    strategy: &Arc<dyn AnyStrategy>,
    _: S,
) -> Result<S::Ok, S::Error> {
    let refusal = format!("a join by {strategy:?} cannot be saved; wrap it in an `Operator`");
    Err(serde::ser::Error::custom(refusal))
}

impl Method {
    /// The names of the fields that it adds to a plan.
    fn measures(&self) -> &'static [&'static str] {
        match self {
            Self::Conditions | Self::AllPairs | Self::SameLabel => &[],
            Self::Overlap(_) => &["overlap"],
            Self::Nearest { .. } => &["distance"],
            Self::TopK { .. } => &["score", "rank"],
            Self::Own { .. } => &["score"],
        }
    }

    fn search<'a>(
        &'a self,
        sides: Sides<'a>,
        mut terms: Terms<'a>,
    ) -> Result<Box<dyn Search + 'a>> {
        let out_of_place = |name: &str| {
            error!(
                InvalidArgument,
                "`{name}` takes values of the left rows, then of the right rows"
            )
        };
        ensure!(
            terms.only_scope() || !matches!(self, Self::Nearest { .. } | Self::Own { .. }),
            Unsupported,
            "this join's `within` takes `eq` terms and tests of one side; filter the rest later"
        );
        match self {
            Self::Conditions => {
                ensure!(
                    !terms.tests_every_pair(),
                    InvalidArgument,
                    "the condition would be tested on every pair of rows; add an `eq`, `overlaps`, \
                     `lt` or `gt` between the sides with `&`, or wrap it in `all_pairs`"
                );
            }
            Self::AllPairs | Self::SameLabel => {}
            Self::Overlap(slices) => {
                let (slices, _) = sides.across(slices).ok_or_else(|| out_of_place("overlap"))?;
                return Ok(Box::new(OverlapSearch::new(terms, sides.compute_both(slices)?)?));
            }
            Self::Nearest { keys, direction, tolerance } => {
                let Some((keys, false)) = sides.across(keys) else {
                    return Err(out_of_place("nearest"));
                };
                let keys = sides.compute_both(keys)?;
                terms.keep_comparable(keys.each_ref())?;
                let scopes = terms.scopes()?;
                return Ok(Box::new(NearestSearch::new(
                    &keys,
                    scopes,
                    *direction,
                    tolerance.as_ref(),
                )?));
            }
            Self::TopK { score, k, lowest } => {
                return Ok(Box::new(RankSearch::new(terms, sides, score, *k, *lowest)?));
            }
            Self::Own { values, strategy } => {
                let compute = |side: usize| {
                    let compute = |node: &Node| match sides.of(node) == Some(side) {
                        true => sides.compute(side, node),
                        false => Err(out_of_place("using")),
                    };
                    values[side].iter().map(compute).collect::<Result<Vec<_>>>()
                };
                return strategy.search(sides, [compute(LEFT)?, compute(RIGHT)?], terms.scopes()?);
            }
        }
        let scopes = terms.scopes()?;
        Ok(Box::new(terms.candidates(scopes)?))
    }
}

impl Matching {
    /// `a.key.eq(a.key)` is a slip for `a.key.eq(b.key)`, and would let every pair through.
    fn refuse_self_comparison(&self, sides: Sides<'_>) -> Result {
        let score = match &self.method {
            Method::AllPairs => return Ok(()),
            Method::TopK { score, .. } => Some(score),
            _ => None,
        };
        for node in self.conditions.iter().chain(score).flat_map(Node::walk) {
            let relates = matches!(
                node.func(),
                Func::Compare(_)
                    | Func::Overlaps
                    | Func::Intersect
                    | Func::Arithmetic(Arithmetic::Sub)
            );
            ensure!(
                !matches!(node.inputs(), [a, b] if relates && a == b && a.fields().next().is_some()),
                InvalidArgument,
                "`{}` compares a value with itself, the same for every pair of rows; take one operand \
                 from each side or, to pair every row with every other, use `all_pairs`",
                node.describe(&[&sides.0[LEFT].fields[..], &sides.0[RIGHT].fields].concat())
            );
        }
        Ok(())
    }

    pub(super) fn search<'a>(&'a self, sides: Sides<'a>) -> Result<Box<dyn Search + 'a>> {
        self.method.search(sides, self.terms(sides)?)
    }

    fn terms<'a>(&self, sides: Sides<'a>) -> Result<Terms<'a>> {
        self.refuse_self_comparison(sides)?;
        let mut terms = Terms::new(sides, &self.conditions)?;
        if let Method::SameLabel = self.method {
            terms.keys.push(sides.0.map(|frame| frame.labels.column().clone()));
            let [left, right] = sides.0.map(|frame| frame.index.map(|at| frame.fields[at].name()));
            terms.key_names.extend(left.filter(|_| left == right));
        }
        Ok(terms)
    }
}

/// Plans a join.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Join {
    pub matching: Matching,
    /// Whether each side's unmatched rows are kept.
    pub keeps: [bool; 2],
}

impl Op for Join {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let (sides, method) = (Sides([inputs[LEFT], inputs[RIGHT]]), &self.matching.method);
        let terms = self.matching.terms(sides)?;
        let key_names = terms.key_names.clone();
        let Pairs { left, right, measures } =
            Pairs::find(&*method.search(sides, terms)?, sides.lens(), self.keeps)
                .map_err(|error| inputs[LEFT].name_row(error, None))?;

        let (labels, [keeps_left, keeps_right]) = (Labels::counting(left.len())?, self.keeps);
        let field = |name: &str, nullable| FieldInfo::new(name, Kind::Any, nullable);
        let mut fields =
            vec![field(JOIN_SIDES[LEFT], keeps_right), field(JOIN_SIDES[RIGHT], keeps_left)];
        fields.extend(method.measures().iter().map(|name| field(name, keeps_left || keeps_right)));
        let refs = [left, right].into_iter().zip(inputs);
        let refs = refs.map(|(rows, frame)| Column::refs(rows, frame.labels.clone()));
        let mut plan = Frame::unchecked(fields, refs.chain(measures).collect(), labels);
        if let Some(measure) = plan.fields.get_mut(JOIN_SIDES.len()) {
            measure.starts_part = true;
        }
        inputs.iter().for_each(|input| plan.inherit(input));
        plan.metadata.insert(JOIN_KEYS.into(), key_names.into());
        Ok(plan)
    }
}

/// Plans a join, and applies it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Joined(pub Join);

impl Op for Joined {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        Merge.run(&[inputs[LEFT], inputs[RIGHT], &self.0.run(inputs)?])
    }

    fn describe(&self, inputs: &[&Frame]) -> String {
        let verb = match self.0.keeps {
            [false, false] => "joined",
            [true, false] => "left_joined",
            [false, true] => "right_joined",
            [true, true] => "outer_joined",
        };
        let fields = [&inputs[LEFT].fields[..], &inputs[RIGHT].fields].concat();
        let conditions = self.0.matching.conditions.iter().map(|node| node.describe(&fields));
        format!("{verb}({})", conditions.collect::<Vec<_>>().join(", "))
    }
}

/// Keeps the left rows that have a match, or those that have none.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SemiJoin {
    pub matching: Matching,
    pub matched: bool,
}

impl Op for SemiJoin {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let (sides, left) = (Sides([inputs[LEFT], inputs[RIGHT]]), inputs[LEFT]);
        let search = self.matching.search(sides)?;
        let matched = matched(&*search, left.len()).map_err(|error| left.name_row(error, None))?;
        let kept = (0..left.len() as u32).filter(|&row| matched[row as usize] == self.matched);
        left.take(&kept.collect::<Vec<_>>().into())
    }
}
