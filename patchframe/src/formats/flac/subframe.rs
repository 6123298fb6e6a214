//! Decodes one channel of one frame.
//!
//! Arithmetic wraps, since only a damaged frame can overflow, and its checksum then refuses it.

use super::bits::Bits;

const LONGEST_PREDICTOR: usize = 32;
/// The weights of the fixed predictors, the latest sample's first.
const FIXED: [&[i64]; 5] = [&[], &[1], &[2, -1], &[3, -3, 1], &[4, -6, 4, -1]];

/// Fills `out` with samples of `width` bits, or gives `None` if the subframe is damaged.
#[allow(unsafe_code)]
pub fn decode(bits: &mut Bits<'_>, width: u32, out: &mut [i64]) -> Option<()> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("lzcnt") {
        #[target_feature(enable = "bmi2,lzcnt")]
        fn with_bit_instructions(bits: &mut Bits<'_>, width: u32, out: &mut [i64]) -> Option<()> {
            decode_portably(bits, width, out)
        }
        // SAFETY: the processor has both features, as checked above.
        return unsafe { with_bit_instructions(bits, width, out) };
    }
    decode_portably(bits, width, out)
}

#[inline(always)]
fn decode_portably(bits: &mut Bits<'_>, width: u32, out: &mut [i64]) -> Option<()> {
    let kind = bits.unsigned(7) as usize;
    let wasted = if bits.unsigned(1) == 1 { bits.unary() + 1 } else { 0 };
    let width = u64::from(width).checked_sub(wasted).filter(|&width| width > 0)? as u32;
    match kind {
        0 => out.fill(bits.signed(width)),
        1 => out.fill_with(|| bits.signed(width)),
        8..=12 | 32..=63 => {
            let order = if kind < 32 { kind - 8 } else { kind - 31 };
            out.get_mut(..order)?.fill_with(|| bits.signed(width));
            let (mut weights, mut shift) = ([0; LONGEST_PREDICTOR], 0);
            if kind < 32 {
                weights[..order].copy_from_slice(FIXED[order]);
            } else {
                let precision = Some(bits.unsigned(4) as u32 + 1).filter(|&bits| bits < 16)?;
                shift = u32::try_from(bits.signed(5)).ok()?;
                weights[..order].fill_with(|| bits.signed(precision));
            }
            // A loop for each usual order keeps the weights in registers.
            macro_rules! by_order {
                ($($order:literal)*) => {
                    match order {
                        $($order => predict(bits, &weights[..$order], shift, out)?,)*
                        _ => predict(bits, &weights[..order], shift, out)?,
                    }
                };
            }
            by_order!(0 1 2 3 4 5 6 7 8 9 10 11 12);
        }
        _ => return None,
    }
    if wasted > 0 {
        out.iter_mut().for_each(|sample| *sample <<= wasted);
    }
    Some(())
}

/// Adds each residual to its prediction. Reading and predicting are each a chain of dependent
/// steps, so one loop does both, and the processor overlaps them.
#[inline(always)]
fn predict(stream: &mut Bits<'_>, weights: &[i64], shift: u32, out: &mut [i64]) -> Option<()> {
    let (mut bits, order) = (*stream, weights.len());
    let parameter_width = Some(bits.unsigned(2) as u32 + 4).filter(|&width| width <= 5)?;
    let partitions = 1_usize << bits.unsigned(4);
    let size = out.len() / partitions;
    if size < order || size * partitions != out.len() {
        return None;
    }
    for partition in 0..partitions {
        let from = (partition * size).max(order);
        let samples = &mut out[from - order..(partition + 1) * size];
        let parameter = bits.unsigned(parameter_width) as u32;
        if parameter + 1 < 1 << parameter_width {
            restore(
                samples,
                weights,
                shift,
                #[inline(always)]
                || bits.rice(parameter),
            );
        } else {
            let width = bits.unsigned(5) as u32;
            restore(
                samples,
                weights,
                shift,
                #[inline(always)]
                || bits.signed(width),
            );
        }
    }
    *stream = bits;
    Some(())
}

/// Fills `samples`, of which as many are known at the start as there are weights.
#[inline(always)]
fn restore(samples: &mut [i64], weights: &[i64], shift: u32, mut residual: impl FnMut() -> i64) {
    let Some((&nearest, others)) = weights.split_first() else {
        return samples.fill_with(residual);
    };
    let mut latest = samples[others.len()];
    for at in weights.len()..samples.len() {
        // The latest sample comes last and from a register, since all else can be summed early.
        let earlier = samples[at - weights.len()..at - 1].iter().zip(others.iter().rev());
        let sum = earlier.fold(0_i64, |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(*b)));
        latest = (sum.wrapping_add(latest.wrapping_mul(nearest)) >> shift).wrapping_add(residual());
        samples[at] = latest;
    }
}
