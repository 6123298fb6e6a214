//! Elements of any real type, as the numbers that they are averaged in.

use crate::array::Element;
use crate::source::ArrayInfo;
use half::f16;

pub trait Pixel: Element {
    fn number(self) -> f64;
    fn nearest(number: f64) -> Self;

    /// What stands where an array has no value.
    fn blank(info: &ArrayInfo) -> Self {
        Self::nearest(info.nodata().unwrap_or(0.0))
    }
}

macro_rules! pixels {
    ($($($ty:ty),* => $number:expr, $nearest:expr;)*) => {$($(
        #[allow(clippy::unnecessary_cast)]
        impl Pixel for $ty {
            #[inline(always)]
            fn number(self) -> f64 {
                let number: fn(Self) -> f64 = $number;
                number(self)
            }

            #[inline(always)]
            fn nearest(number: f64) -> Self {
                let nearest: fn(f64) -> Self = $nearest;
                nearest(number)
            }
        }
    )*)*};
}
pixels! {
    bool => f64::from, |it| it >= 0.5;
    // `as` cuts toward zero, and to the type's range.
    i8, i16, i32, i64, u8, u16, u32, u64 => |it| it as f64, |it| (it + 0.5_f64.copysign(it)) as Self;
    f16 => f64::from, f16::from_f64;
    f32, f64 => |it| it as f64, |it| it as Self;
}

/// Evaluates `$body`, which gives a `Result`, with `$t` standing for the type of `$dtype`.
macro_rules! with_pixel {
    ($dtype:expr, $t:ident => $body:expr) => {
        with_pixel!(@arms $dtype, $t, $body; Bool bool, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8,
            U16 u16, U32 u32, U64 u64, F16 half::f16, F32 f32, F64 f64)
    };
    (@arms $dtype:expr, $t:ident, $body:expr; $($variant:ident $ty:ty),*) => {
        match $dtype {
            $($crate::array::DType::$variant => {
                type $t = $ty;
                $body
            })*
            other => Err($crate::error::error!(Unsupported, "a map holds real numbers, not {other}")),
        }
    };
}
pub(super) use with_pixel;
