//! Converts one channel's stored samples to floats.

/// Scales an integer whose highest bit is bit 31 into `-1.0..1.0`.
pub const FULL_SCALE: f32 = 1.0 / (1_u64 << 31) as f32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
    ALaw,
    MuLaw,
}

/// How one sample is stored.
#[derive(Clone, Copy, Debug)]
pub struct Encoding {
    pub kind: Kind,
    /// In bytes, from 1 to 8.
    pub width: usize,
    pub big_endian: bool,
}

impl Encoding {
    /// Fills `out` with the samples that lie `stride` bytes apart from the start of `bytes`.
    pub fn convert(self, bytes: &[u8], stride: usize, out: &mut [f32]) {
        #[cfg(target_arch = "x86_64")]
        let done = super::avx2::convert(self, bytes, stride, out);
        #[cfg(not(target_arch = "x86_64"))]
        let done = 0;
        if done < out.len() {
            self.convert_portably(&bytes[done * stride..], stride, &mut out[done..]);
        }
    }

    pub fn convert_portably(self, bytes: &[u8], stride: usize, out: &mut [f32]) {
        macro_rules! each {
            ($width:literal, $decode:expr) => {
                match self.big_endian {
                    false => each::<$width>(bytes, stride, out, $decode),
                    true => each::<$width>(bytes, stride, out, |mut sample| {
                        sample.reverse();
                        $decode(sample)
                    }),
                }
            };
        }
        match (self.kind, self.width) {
            (Kind::Unsigned, _) => each(bytes, stride, out, |[byte]| signed([byte ^ 0x80])),
            (Kind::ALaw, _) => each(bytes, stride, out, |[byte]| signed(a_law(byte).to_le_bytes())),
            (Kind::MuLaw, _) => {
                each(bytes, stride, out, |[byte]| signed(mu_law(byte).to_le_bytes()))
            }
            (Kind::Float, 4) => each!(4, f32::from_le_bytes),
            (Kind::Float, _) => each!(8, |sample| f64::from_le_bytes(sample) as f32),
            (Kind::Signed, 1) => each::<1>(bytes, stride, out, signed),
            (Kind::Signed, 2) => each!(2, signed),
            (Kind::Signed, 3) => each!(3, signed),
            (Kind::Signed, 4) => each!(4, signed),
            (Kind::Signed, 5) => each!(5, signed),
            (Kind::Signed, 6) => each!(6, signed),
            (Kind::Signed, 7) => each!(7, signed),
            (Kind::Signed, _) => each!(8, signed),
        }
    }
}

fn each<const WIDTH: usize>(
    bytes: &[u8],
    stride: usize,
    out: &mut [f32],
    decode: impl Fn([u8; WIDTH]) -> f32,
) {
    // Mono and stereo get loops of a known stride, which the compiler turns into vector code.
    let samples = bytes.as_chunks::<WIDTH>().0;
    if stride == WIDTH {
        let samples = &samples[..out.len()];
        out.iter_mut().zip(samples).for_each(|(out, sample)| *out = decode(*sample));
    } else if let Some((last, out)) = out.split_last_mut().filter(|_| stride == 2 * WIDTH) {
        *last = decode(samples[2 * out.len()]);
        let frames = samples.as_chunks::<2>().0;
        out.iter_mut().zip(frames).for_each(|(out, frame)| *out = decode(frame[0]));
    } else {
        for (at, out) in out.iter_mut().enumerate() {
            *out = decode(*bytes[at * stride..].first_chunk().expect("the frames were fetched"));
        }
    }
}

/// A little-endian integer, divided by 2^(bits − 1).
fn signed<const WIDTH: usize>(sample: [u8; WIDTH]) -> f32 {
    let mut wide = [0; 8];
    wide[8 - WIDTH..].copy_from_slice(&sample);
    let wide = i64::from_le_bytes(wide);
    match WIDTH {
        ..=4 => (wide >> 32) as i32 as f32 * FULL_SCALE,
        _ => wide as f32 * (FULL_SCALE * FULL_SCALE / 2.0),
    }
}

/// ITU-T G.711: a sign, three bits of exponent and four of mantissa, with every other bit flipped.
fn a_law(byte: u8) -> i16 {
    let code = i16::from(byte ^ 0x55);
    let mantissa = (code & 15) << 4 | 8;
    let size = match code >> 4 & 7 {
        0 => mantissa,
        exponent => (mantissa | 256) << (exponent - 1),
    };
    if code & 128 == 0 { -size } else { size }
}

/// ITU-T G.711: as A-law, but biased, and with every bit flipped.
fn mu_law(byte: u8) -> i16 {
    const BIAS: i16 = 132;
    let code = i16::from(!byte);
    let size = ((((code & 15) << 3) + BIAS) << (code >> 4 & 7)) - BIAS;
    if code & 128 == 0 { size } else { -size }
}
