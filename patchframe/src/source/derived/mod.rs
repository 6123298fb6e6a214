//! Derived arrays: items whose elements a step computes from other arrays, as they are read.

mod blocks;
mod carry;
mod constant;
mod overview;
mod padding;
mod pieces;
mod reader;
mod validity;

pub use blocks::{InputBlock, OutputBlock};
pub use carry::Application;
pub use constant::Constant;
pub use pieces::Needs;

use super::{AnyLazy, ArrayInfo, Descriptor, Item, ItemKey, Opener, Reader};
use crate::array::Fill;
use crate::error::{Result, ensure};
use crate::limits;
use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

/// How the result of a step depends on its inputs along one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Along {
    /// The step is given all that is in view along it, and writes all of the result.
    Whole,
    /// Each element stays where it is, and depends on this many neighbours on each side.
    ///
    /// The result keeps the item's coordinates and the input's view. The step is given the margin,
    /// also from outside the view, and writes as many elements as it is given. What it writes in
    /// the margin is dropped.
    Near(usize),
    /// The step writes any part of the result, from the part of the view that it
    /// [`needs`](crate::Transform::needs). The result counts from zero.
    Mapped,
    /// Like `Mapped`, for a result that spans the same time at another rate. The step sees the
    /// whole item, and the result keeps the input's view in seconds.
    Stretched,
}

/// What a built-in step can spare the reader, or asks of it.
#[derive(Clone, Copy)]
pub struct Habits {
    /// Whether its values depend on which of the inputs' are valid.
    pub reads_validity: bool,
    /// Whether it takes a gap as invalid elements, with no fill given.
    pub reads_gaps: bool,
    /// Whether the later inputs only guide it, so that their views stay as they are.
    pub has_guides: bool,
    /// Whether it is given its first input once more, as a last one whose view stays, to measure.
    pub measures_view: bool,
    /// Whether it only puts its inputs one after another, along the dimension that it maps.
    pub joins: bool,
}

impl Habits {
    pub const USUAL: Self = Self {
        reads_validity: true,
        reads_gaps: false,
        has_guides: false,
        measures_view: false,
        joins: false,
    };
    /// Those of a step whose values depend on a measure of the whole view.
    pub const MEASURING: Self = Self { has_guides: true, measures_view: true, ..Self::USUAL };
    /// Those of a step that only moves elements.
    pub const MOVING: Self = Self { reads_validity: false, ..Self::USUAL };
}

/// A [`Transform`](crate::Transform) with its types forgotten.
pub trait AnyTransform: Send + Sync {
    /// What messages call it.
    fn label(&self) -> &'static str;
    fn descriptor(&self) -> &Descriptor;
    fn habits(&self) -> Habits;
    fn along(&self, dim: &str) -> Along;
    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo>;
    fn coarsening(&self, _inputs: &[ArrayInfo]) -> Result<f64> {
        Ok(1.0)
    }
    fn needs(&self, needs: &mut Needs<'_>) -> Result;
    fn run(&self, inputs: &[InputBlock<'_>], output: &mut OutputBlock<'_>) -> Result;
    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill>;
    fn is_identity(&self, inputs: &[ArrayInfo], result: &ArrayInfo) -> bool;
}

/// One step with its parameters. Cheap to clone.
#[derive(Clone)]
pub struct AnyStep(pub Arc<dyn AnyTransform>);

impl Deref for AnyStep {
    type Target = dyn AnyTransform;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl PartialEq for AnyStep {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.descriptor() == other.descriptor()
    }
}

impl fmt::Debug for AnyStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.label())
    }
}

/// The source of one derived array.
pub struct Derived {
    pub step: AnyStep,
    pub inputs: Vec<AnyLazy>,
    /// The dimensions along which the inputs need agree only as far as the shortest reaches,
    /// because one slice with an end had cut them all.
    pub shared_cuts: Vec<Cow<'static, str>>,
    depth: usize,
    size: usize,
}

impl Derived {
    /// It goes by the name of its first input, so errors name that file.
    pub fn item(
        step: AnyStep,
        inputs: Vec<AnyLazy>,
        shared_cuts: Vec<Cow<'static, str>>,
    ) -> Result<Item> {
        let earlier = || inputs.iter().filter_map(|input| input.item.derived());
        let depth = 1 + earlier().map(|it| it.depth).max().unwrap_or(0);
        let size = 1 + earlier().map(|it| it.size).sum::<usize>();
        let (deepest, largest) = (limits::STEP_DEPTH, limits::STEPS);
        ensure!(depth <= deepest, Limit, "an array is made by more than {deepest} steps in a row");
        ensure!(size <= largest, Limit, "an array is made by more than {largest} steps in all");
        let files = || inputs.iter().filter(|input| !input.item.is_constant());
        let named = files().find(|input| input.item.key().is_url()).or(files().next());
        let key = named.map_or(ItemKey::Number(0), |input| input.item.key().clone());
        Ok(Item::new(Arc::new(Self { step, inputs, shared_cuts, depth, size }), key))
    }
}

impl Opener for Derived {
    fn name(&self) -> &str {
        let first = self.inputs.iter().find(|input| !input.item.is_constant());
        first.map_or(Constant::NAME, |input| input.item.source().name())
    }

    fn descriptor(&self) -> &Descriptor {
        self.step.descriptor()
    }

    fn open(&self, _: &ItemKey) -> Result<Box<dyn Reader>> {
        Ok(Box::new(reader::DerivedReader::open(self)?))
    }

    fn derived(&self) -> Option<&Derived> {
        Some(self)
    }
}

impl Item {
    pub fn derived(&self) -> Option<&Derived> {
        self.source().derived()
    }

    /// Whether it is a number that stands beside arrays in a step.
    pub fn is_constant(&self) -> bool {
        self.derived().is_some_and(|derived| derived.inputs.is_empty())
    }

    /// Whether any of the steps behind it is of some kind.
    pub fn is_made_by(&self, is_of_kind: &dyn Fn(&AnyStep) -> bool) -> bool {
        self.derived().is_some_and(|it| {
            is_of_kind(&it.step) || it.inputs.iter().any(|input| input.item.is_made_by(is_of_kind))
        })
    }

    /// The items that it is made from in the end: itself, unless it is derived.
    pub fn origins(&self) -> impl Iterator<Item = &Self> {
        let mut pending: smallvec::SmallVec<[_; 4]> = smallvec::smallvec![self];
        std::iter::from_fn(move || {
            loop {
                let item = pending.pop()?;
                let Some(derived) = item.derived() else { return Some(item) };
                pending.extend(derived.inputs.iter().rev().map(|input| &input.item));
            }
        })
    }
}
