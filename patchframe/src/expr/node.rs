//! The untyped tree behind an expression.

use super::Computed;
use super::eval::{ListFunc, Maths, TextFunc, TimeFunc, WindowFunc};
use crate::array::{DType, Fill};
use crate::dims::Axis;
use crate::error::{Result, ensure};
use crate::limits;
use crate::schema::{Column, FieldInfo};
use crate::source::OutOfBounds;
use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Func {
    /// A field by position, as its couplings leave it.
    Field(usize),
    /// A field's column as it is stored.
    Stored(usize),
    /// The row's index label.
    Label,
    /// One value for every row.
    Literal(Column),
    /// One value for each row.
    Values(Column),

    Compare(Comparison),
    Arithmetic(Arithmetic),
    Negate,
    Abs,
    Sqrt,
    Cast(DType),
    And,
    Or,
    Not,
    IsNull,
    /// The first input, with its nulls filled from the second.
    Coalesce,
    /// An error at a null, naming this field.
    Required(Option<Arc<str>>),
    /// Tests, each with the value where it is the first to hold, and then the value elsewhere.
    When,
    /// Where the value is among these, or null.
    PositionIn(Column),
    IsIn(Column),
    StartsWith(String),
    Refer,
    Dereference,
    Maths(Maths),
    Text(TextFunc),
    Time(TimeFunc),
    List(ListFunc),

    Between(Axis),
    /// Each row's intersection of two slices, over the axes of both.
    Intersect,
    Overlaps,
    Volume,
    Start(Axis),
    End(Axis),

    /// An array, a slice, and any other arrays that must share the first one's grid.
    Slice {
        any_grid: bool,
    },
    SliceRelative,
    Extent(Arc<[Axis]>),
    Length(Axis),
    OutOfBounds(OutOfBounds),
    Fill(Fill),
    Materialize,
    /// The share of elements that are missing or, if one is given, have this value.
    MissingShare(Option<Fill>),
    Computed(Computed),

    Aggregate(Aggregate),
    /// An expression of aggregates, then the keys that group rows for it.
    Over,
    /// Its own operands, then the keys that group rows for it.
    Window(WindowFunc),
}

impl Func {
    /// Whether some row's values may make it an error. It is true wherever that is in doubt.
    #[cfg(feature = "query")]
    pub fn can_fail(&self) -> bool {
        use Func::*;
        match self {
            Field(_) | Stored(_) | Label | Literal(_) => false,
            Compare(_) | And | Or | Not | IsNull | Coalesce | When => false,
            Sqrt | Cast(DType::F64) | PositionIn(_) | IsIn(_) | StartsWith(_) => false,
            Refer | Dereference => false,
            Maths(which) => which.can_fail(),
            Text(which) => which.can_fail(),
            Time(which) => which.can_fail(),
            _ => true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
}

impl Arithmetic {
    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "%"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Aggregate {
    /// Of rows if it has no input, or else of values.
    Count,
    Sum,
    Mean,
    Min,
    Max,
    First,
    Last,
    NDistinct,
    Variance,
    Quantile(f64),
}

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
        self.walk().any(|node| {
            matches!(node.func(), Func::Computed(_) | Func::Materialize | Func::MissingShare(_))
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

    /// The expression in about the words that made it.
    pub fn describe(&self, fields: &[FieldInfo]) -> String {
        let mut inputs = Vec::with_capacity(self.inputs().len());
        for input in self.inputs() {
            inputs.push(input.describe(fields));
        }
        describe(self.func(), &inputs, fields)
    }
}

fn describe(func: &Func, inputs: &[String], fields: &[FieldInfo]) -> String {
    let infix = |symbol: &str| format!("({})", inputs.join(&format!(" {symbol} ")));
    let call = |name: &str| format!("{name}({})", inputs.join(", "));
    let with_settings = |variant: &dyn fmt::Debug| {
        let variant = format!("{variant:?}");
        let settings = variant.strip_suffix(')').and_then(|call| Some(call.split_once('(')?.1));
        let operands: Vec<_> = inputs.iter().map(String::as_str).chain(settings).collect();
        format!("{}({})", snake_case(&variant), operands.join(", "))
    };
    match func {
        Func::Field(at) | Func::Stored(at) => {
            fields.get(*at).map_or_else(|| format!("#{at}"), |field| field.name.to_string())
        }
        Func::Literal(values) | Func::Values(values) => format!("{values:?}"),
        Func::Compare(how) => infix(["==", "!=", "<", "<=", ">", ">="][*how as usize]),
        Func::Arithmetic(how) => infix(how.symbol()),
        Func::And => infix("&"),
        Func::Or => infix("|"),
        Func::Slice { .. } => format!("{}[{}]", inputs[0], inputs[1]),
        Func::Between(axis) => format!("{axis}={}", inputs.join("..")),
        Func::Computed(function) => call(&function.to_string()),
        Func::Aggregate(which) => with_settings(which),
        Func::Maths(which) => with_settings(which),
        Func::Text(which) => with_settings(which),
        Func::Time(which) => with_settings(which),
        Func::List(which) => with_settings(which),
        Func::Window(which) => with_settings(which),
        other => call(&snake_case(&format!("{other:?}"))),
    }
}

/// The name that a variant's `Debug` form begins with, as a method would have it.
fn snake_case(variant: &str) -> String {
    let words = variant.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let spaced = words.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c]));
    spaced.skip(1).collect::<String>().to_lowercase()
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(&[]))
    }
}
