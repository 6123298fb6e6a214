//! Real elements of any type as one of a few working types, so that a kernel is written once.

use super::DType;
use super::vector::vectorized;
use bytemuck::{cast_slice, cast_slice_mut};
use half::f16;
use num_traits::AsPrimitive;

/// Evaluates `$body` with `$t` standing for the real type of `$dtype`, and `u8` for `bool`.
macro_rules! with_real {
    ($dtype:expr, $t:ident => $body:expr, F16 => $half:expr) => {
        with_real!(@arms $dtype, $t, $body, $half;
            Bool u8, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64, F32 f32, F64 f64)
    };
    (@arms $dtype:expr, $t:ident, $body:expr, $half:expr; $($variant:ident $ty:ty),*) => {
        match $dtype {
            $(DType::$variant => {
                type $t = $ty;
                $body
            })*
            DType::F16 => $half,
            DType::C64 | DType::C128 => unreachable!("steps on real numbers refuse complex ones"),
        }
    };
}

/// A type that kernels compute in.
pub trait Working:
    num_traits::Signed + PartialOrd + Copy + Default + std::fmt::Debug + 'static
{
    /// Fills `to` from the aligned `bytes` of as many real elements.
    fn load(dtype: DType, bytes: &[u8], to: &mut [Self]);
    /// The reverse. A float is cut toward zero and to the range of an integer type.
    fn store(from: &[Self], dtype: DType, bytes: &mut [u8]);
    fn from_f64(value: f64) -> Self;
    fn to_f64(self) -> f64;
}

#[inline(always)]
fn cast<A: AsPrimitive<B>, B: Copy + 'static>(from: &[A], to: &mut [B]) {
    vectorized(
        #[inline(always)]
        || to.iter_mut().zip(from).for_each(|(to, from)| *to = from.as_()),
    );
}

macro_rules! working {
    ($($ty:ty),*) => {$(
        impl Working for $ty {
            fn load(dtype: DType, bytes: &[u8], to: &mut [Self]) {
                with_real!(dtype, T => cast::<T, Self>(cast_slice(bytes), to), F16 => {
                    let halves = cast_slice::<_, f16>(bytes);
                    to.iter_mut().zip(halves).for_each(|(to, half)| *to = half.to_f32().as_());
                })
            }

            fn store(from: &[Self], dtype: DType, bytes: &mut [u8]) {
                with_real!(dtype, T => cast::<Self, T>(from, cast_slice_mut(bytes)), F16 => {
                    let halves = cast_slice_mut::<_, f16>(bytes).iter_mut();
                    halves.zip(from).for_each(|(half, from)| *half = f16::from_f64(from.as_()));
                })
            }

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value.as_()
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.as_()
            }
        }
    )*};
}
working!(f32, f64, i32, i64, i128);

/// Stores each number as the nearest value of `dtype`.
pub fn store_nearest<W: Working + num_traits::Float>(
    from: &mut [W],
    dtype: DType,
    bytes: &mut [u8],
) {
    if !dtype.is_exact() {
        return W::store(from, dtype, bytes);
    }
    if dtype != DType::U8 {
        let [low, high] = dtype.range().map(W::from_f64);
        from.iter_mut().for_each(|it| {
            *it = W::from_f64(Working::to_f64(*it).round_ties_even()).max(low).min(high)
        });
        return W::store(from, dtype, bytes);
    }
    // Adding 2²³ leaves the rounded integer in the lowest bits, and runs on vectors as `as` does not.
    let nearest = |it: f32| {
        (if it > 0.0 { if it < 255.0 { it } else { 255.0 } } else { 0.0 } + 8_388_608.0).to_bits()
            as u8
    };
    vectorized(
        #[inline(always)]
        || {
            bytes
                .iter_mut()
                .zip(&*from)
                .for_each(|(byte, it)| *byte = nearest(Working::to_f64(*it) as f32))
        },
    );
}

impl DType {
    /// Whether it is an integer or `bool`.
    pub(crate) fn is_exact(self) -> bool {
        !self.is_complex() && !matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub(crate) fn is_complex(self) -> bool {
        matches!(self, Self::C64 | Self::C128)
    }

    /// Whether `f32` holds each of its values.
    pub(crate) fn fits_f32(self) -> bool {
        self.size() <= 2 || self == Self::F32
    }

    /// The smaller of `f32` and `f64` that suits its values.
    pub(crate) fn float(self) -> Self {
        if self.fits_f32() { Self::F32 } else { Self::F64 }
    }

    /// The least and the greatest finite value of a real type.
    pub(crate) fn range(self) -> [f64; 2] {
        match self {
            Self::Bool => [0.0, 1.0],
            _ => {
                with_real!(self, T => [T::MIN.as_(), T::MAX.as_()], F16 => [f16::MIN.into(), f16::MAX.into()])
            }
        }
    }

    /// A number from a header, as a float of this type holds it.
    pub(crate) fn nearest(self, value: f64) -> f64 {
        match self {
            Self::F16 => f16::from_f64(value).into(),
            Self::F32 => (value as f32).into(),
            _ => value,
        }
    }
}
