//! The user's closures, as steps.

use super::{Along, Input, Output, Transform};
use crate::array::{Element, describe_shape};
use crate::dims::Dims;
use crate::error::{Result, ensure};
use crate::source::{AnyLazy, ArrayInfo, Lazy, Loaded, Runtime};
use ndarray::ArrayView;
use std::borrow::Cow;

pub struct MapElements<T, U>(pub Box<dyn Fn(T) -> U + Send + Sync>);

impl<T: Element, U: Element> Transform for MapElements<T, U> {
    const NAME: &'static str = "map_elements";
    type Capability = Runtime;
    type Input = AnyLazy;
    type Output = AnyLazy;

    fn along(&self, _: &str) -> Along {
        Along::Near(0)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        Ok(inputs[0].computed(U::DTYPE))
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        output
            .values_as::<U>()?
            .zip_mut_with(&input.values_as::<T>()?, |to, &from| *to = self.0(from));
        Ok(())
    }
}

type OnBlock<T, D, U> =
    dyn Fn(ArrayView<'_, T, <D as Dims>::Rank>) -> Result<Loaded<U, D>> + Send + Sync;

pub struct MapBlocks<T, D: Dims, U> {
    pub margins: Vec<(Cow<'static, str>, usize)>,
    pub change: Box<OnBlock<T, D, U>>,
}

impl<T: Element, D: Dims, U: Element> Transform for MapBlocks<T, D, U> {
    const NAME: &'static str = "map_blocks";
    type Capability = Runtime;
    type Input = Lazy<T, D>;
    type Output = Lazy<U, D>;

    fn along(&self, dim: &str) -> Along {
        self.margins
            .iter()
            .find(|(own, _)| own == dim)
            .map_or(Along::Whole, |(_, margin)| Along::Near(*margin))
    }

    fn run(&self, input: Input<'_, Self::Input>, mut output: Output<'_, Self::Output>) -> Result {
        let (given, made) = (input.values(), (self.change)(input.values())?);
        ensure!(
            given.shape() == made.shape(),
            Shape,
            "the closure of `map_blocks` was given {}, and gave {}",
            describe_shape(given.shape()),
            describe_shape(made.shape())
        );
        output.values().assign(&made);
        Ok(())
    }
}
