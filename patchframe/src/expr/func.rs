//! What one node of an expression does.

use super::Computed;
use super::eval::{ListFunc, Maths, TextFunc, TimeFunc, WindowFunc};
use crate::array::{DType, Fill};
use crate::dims::Axis;
use crate::schema::{Column, Kind};
use crate::source::derived::AnyStep;
use crate::source::{OutOfBounds, Reducer, Role};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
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
    /// Where the value, or each item of the list, is among these. Any other is an error.
    ClassIn(Column),
    IsIn(Column),
    StartsWith(String),
    Refer,
    Dereference,
    /// The labels of an index of these fields.
    Composite,
    /// One member of a nested struct.
    Member(Arc<str>),
    Maths(Maths),
    Text(TextFunc),
    Time(TimeFunc),
    List(ListFunc),

    Between(Axis),
    /// Each row's intersection of two slices, over the axes of both.
    Intersect,
    Overlaps,
    /// A slice over only these of its axes.
    Along(Arc<[Axis]>),
    Volume,
    Start(Axis),
    End(Axis),

    /// The array at each path.
    Open(Box<super::open::Opening>),
    /// An array, a slice, and any other arrays that must share the first one's grid.
    Slice {
        any_grid: bool,
    },
    SliceRelative,
    /// The array, which may not be read until a window cuts it.
    AwaitWindow,
    /// The array, which may be read as it is.
    Uncut,
    /// An array, which must have in view all of the window that follows it.
    Covering,
    Extent(Arc<[Axis]>),
    Length(Axis),
    SampleRate,
    OutOfBounds(OutOfBounds),
    Fill(Fill),
    Materialize,
    /// The share of elements that are missing or, if one is given, have this value.
    MissingShare(Option<Fill>),
    /// A step on arrays and numbers, with the kind of its result.
    Step(AnyStep, Kind),
    /// The array, declared to hold classes or quantities.
    Declare(Role),
    /// The array, which augmentations pass by.
    Unaugmented,
    /// The array as it is. A batch pads it along this dimension.
    Padded(Cow<'static, str>),
    /// The array as it is. A batch needs only its header.
    Unread,
    /// One number from all the valid elements.
    Reduce(Reducer),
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
            Refer | Dereference | Composite | Member(_) => false,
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
