//! Tuples of coordinates, and what rustc checks about them.

use super::{Axis, Coordinate, Dimension, Position, Span};
use crate::error::{Result, ensure};
use crate::util::names::{Both, Empty, Found, Leaf, Lookup, Name};
use crate::util::sealed::Seal;

/// One coordinate or a tuple of them: what a slice or a grid spans. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a coordinate or a tuple of coordinates",
    note = "name the dimension of each position, as in `(Y(256), X(256))`"
)]
pub trait Axes: Sized + Send + Sync + 'static {
    #[doc(hidden)]
    type Names;
    #[doc(hidden)]
    type Spans: Copy + Eq + AsRef<[Span]> + AsMut<[Span]> + Send + Sync;
    #[doc(hidden)]
    const WHOLE: Self::Spans;
    #[doc(hidden)]
    fn axes() -> Vec<Axis>;
    #[doc(hidden)]
    fn to_ticks(self) -> Result<Vec<i64>>;
    #[doc(hidden)]
    fn from_ticks(ticks: impl Fn(usize) -> i64) -> Self;
}

/// One dimension or a tuple of different ones: the layout of an array, outermost first. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a dimension or a tuple of dimensions that all differ",
    note = "arrays are declared in samples (`Time`); units (`Seconds`) are for slices"
)]
pub trait Dims: Axes {
    /// The matching `ndarray` dimension.
    type Rank: ndarray::Dimension + 'static;
    /// The aliases of each dimension.
    #[doc(hidden)]
    const SPELLINGS: &'static [&'static [&'static str]];
}

/// Axes that all lie along dimensions of `D`. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not measure any dimension of `{D}`",
    label = "no such dimension"
)]
pub trait Within<D: Axes>: Axes {
    #[doc(hidden)]
    const INSIDE: Seal;
}

/// The answer of a lookup that found its name once.
pub trait IsFound {}
impl<T> IsFound for Found<T> {}

/// Axes that are all among those of the slice `B`, in the same units. Sealed.
#[diagnostic::on_unimplemented(
    message = "a slice over `{B}` has no axis `{Self}`",
    note = "units are never mixed; an array, unlike a slice, knows its rate and takes either"
)]
pub trait Among<B: Axes>: Axes {
    #[doc(hidden)]
    const AMONG: Seal;
}

pub trait SameUnit<C> {}
impl<C> SameUnit<C> for Found<C> {}

#[diagnostic::do_not_recommend]
impl<C: Coordinate, B: Axes> Among<B> for C
where
    B::Names: Lookup<KeyOf<C>, KeyOf<C>, Out: SameUnit<C>>,
{
    const AMONG: Seal = Seal(());
}

/// Refuses two axes along one dimension.
pub fn distinct_dims(axes: &[Axis]) -> Result {
    for (at, Axis { dim, .. }) in axes.iter().enumerate() {
        let once = axes[..at].iter().all(|earlier| earlier.dim != *dim);
        ensure!(once, InvalidArgument, "the dimension `{dim}` is given twice");
    }
    Ok(())
}

#[diagnostic::on_unimplemented(message = "`{D}` has the dimension `{Self}` twice")]
pub trait OnceIn<D> {}
#[diagnostic::do_not_recommend]
impl<C: Coordinate, D: Axes> OnceIn<D> for C where D::Names: Lookup<KeyOf<C>, KeyOf<C>, Out: IsFound>
{}

type KeyOf<C> = <<C as Coordinate>::Along as Name>::Key;

#[diagnostic::do_not_recommend]
impl<C: Coordinate> Axes for C {
    type Names = Leaf<C::Along, C>;
    type Spans = [Span; 1];
    const WHOLE: Self::Spans = [Span::WHOLE];

    fn axes() -> Vec<Axis> {
        vec![Axis::of::<C>()]
    }

    fn to_ticks(self) -> Result<Vec<i64>> {
        Ok(vec![self.get().to_ticks()?])
    }

    fn from_ticks(ticks: impl Fn(usize) -> i64) -> Self {
        C::new(Position::from_ticks(ticks(0)))
    }
}

#[diagnostic::do_not_recommend]
impl<D: Dimension> Dims for D {
    type Rank = ndarray::Ix1;
    const SPELLINGS: &'static [&'static [&'static str]] = &[<D as Dimension>::ALIASES];
}

#[diagnostic::do_not_recommend]
impl<C: Coordinate, D: Axes> Within<D> for C
where
    D::Names: Lookup<KeyOf<C>, KeyOf<C>, Out: IsFound>,
{
    const INSIDE: Seal = Seal(());
}

macro_rules! names {
    () => { Empty };
    ($head:ident $($rest:ident)*) => { Both<Leaf<$head::Along, $head>, names!($($rest)*)> };
}

macro_rules! tuple {
    ($len:literal $rank:ident: $($c:ident $i:tt),*) => {
        impl<$($c: Coordinate),*> Axes for ($($c,)*) {
            type Names = names!($($c)*);
            type Spans = [Span; $len];
            const WHOLE: Self::Spans = [Span::WHOLE; $len];

            fn axes() -> Vec<Axis> {
                vec![$(Axis::of::<$c>()),*]
            }

            fn to_ticks(self) -> Result<Vec<i64>> {
                Ok(vec![$(self.$i.get().to_ticks()?),*])
            }

            fn from_ticks(ticks: impl Fn(usize) -> i64) -> Self {
                ($($c::new(Position::from_ticks(ticks($i))),)*)
            }
        }

        impl<$($c: Dimension),*> Dims for ($($c,)*)
        where
            $($c: OnceIn<Self>,)*
        {
            type Rank = ndarray::$rank;
            const SPELLINGS: &'static [&'static [&'static str]] = &[$(<$c as Dimension>::ALIASES),*];
        }

        impl<Outer: Axes, $($c: Coordinate + Within<Outer>),*> Within<Outer> for ($($c,)*) {
            const INSIDE: Seal = Seal(());
        }

        impl<Outer: Axes, $($c: Coordinate + Among<Outer>),*> Among<Outer> for ($($c,)*) {
            const AMONG: Seal = Seal(());
        }
    };
}
tuple!(2 Ix2: A 0, B 1);
tuple!(3 Ix3: A 0, B 1, C 2);
tuple!(4 Ix4: A 0, B 1, C 2, D 3);
tuple!(5 Ix5: A 0, B 1, C 2, D 3, E 4);
