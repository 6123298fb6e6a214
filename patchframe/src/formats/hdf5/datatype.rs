//! What the elements of a dataset or an attribute are, and how many there are.

use super::container::{Container, until_nul, width_of};
use crate::array::{DType, Shape};
use crate::error::{Result, bail, ensure};
use crate::formats::fields::Fields;

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Number {
        dtype: DType,
        swapped: bool,
    },
    FixedText,
    Text,
    /// Lists of objects' addresses.
    References,
    /// Anything else, as it is called in a refusal.
    Other(&'static str),
}

#[derive(Clone, Copy)]
pub struct Datatype {
    pub class: Class,
    /// The bytes in one element.
    pub size: usize,
}

/// The eight bytes that every type begins with.
struct Head {
    class: u8,
    version: u8,
    bits: u64,
    size: usize,
}

const RECORDS: Class = Class::Other("compound records");

impl Datatype {
    pub fn parse(body: &[u8]) -> Result<Self> {
        let mut fields = Fields::little_endian(body);
        let head = Head::parse(&mut fields)?;
        let class = match head.class {
            0 | 1 | 4 => head.number(&mut fields)?,
            3 => Class::FixedText,
            5 => Class::Other("opaque bytes"),
            6 => head.compound(&mut fields)?,
            7 => Class::Other("references"),
            8 => head.enumeration(&mut fields)?,
            9 if head.bits & 0xf == 1 => Class::Text,
            9 if Head::parse(&mut fields)?.class == 7 => Class::References,
            9 => Class::Other("sequences of variable length"),
            10 => Class::Other("elements that are arrays"),
            11 if head.bits & 7 == 1 => complex(Head::parse(&mut fields)?.number(&mut fields)?),
            _ => Class::Other("elements of an unknown class"),
        };
        let fits = match class {
            Class::Number { dtype, .. } => dtype.size() == head.size,
            _ => head.size > 0,
        };
        ensure!(fits, Format, "a type's elements cannot be of {} bytes", head.size);
        Ok(Self { class, size: head.size })
    }

    /// The type of its numbers, and whether their byte order is the opposite of this machine's.
    pub fn number(self) -> Result<(DType, bool)> {
        let held = match self.class {
            Class::Number { dtype, swapped } => return Ok((dtype, swapped)),
            Class::FixedText | Class::Text => "strings",
            Class::References => "references",
            Class::Other(name) => name,
        };
        bail!(Unsupported, "arrays of {held} are not supported")
    }
}

impl Head {
    fn parse(fields: &mut Fields<'_>) -> Result<Self> {
        let (first, bits, size) = (fields.byte()?, fields.uint(3)?, fields.size(4)?);
        Ok(Self { class: first & 0xf, version: first >> 4, bits, size })
    }

    /// An integer, a bit field or a float.
    fn number(&self, fields: &mut Fields<'_>) -> Result<Class> {
        if !matches!(self.class, 0 | 1 | 4) {
            return Ok(RECORDS);
        }
        let fills_its_bytes =
            (fields.size(2)?, fields.size(2)?) == (0, self.size.saturating_mul(8));
        let dtype = if self.class == 1 {
            let vax_order = self.bits & 0x40 != 0;
            // The exponent's place and length, the mantissa's, and the exponent's bias.
            match (self.size, fields.take(4)?, fields.uint(4)?) {
                (2, [10, 5, 0, 10], 15) => DType::F16,
                (4, [23, 8, 0, 23], 127) if !vax_order => DType::F32,
                (8, [52, 11, 0, 52], 1023) if !vax_order => DType::F64,
                _ => return Ok(Class::Other("floats other than IEEE's of 16, 32 and 64 bits")),
            }
        } else {
            match (self.size, self.class == 0 && self.bits & 8 != 0) {
                (1, true) => DType::I8,
                (2, true) => DType::I16,
                (4, true) => DType::I32,
                (8, true) => DType::I64,
                (1, false) => DType::U8,
                (2, false) => DType::U16,
                (4, false) => DType::U32,
                (8, false) => DType::U64,
                _ => return Ok(Class::Other("integers other than of 8, 16, 32 and 64 bits")),
            }
        };
        let swapped = (self.bits & 1 != 0) != cfg!(target_endian = "big");
        Ok(match fills_its_bytes {
            true => Class::Number { dtype, swapped },
            false => Class::Other("numbers with padding bits"),
        })
    }

    fn members(&self) -> u64 {
        self.bits & 0xffff
    }

    fn member_name<'a>(&self, fields: &mut Fields<'a>) -> Result<&'a [u8]> {
        let name = until_nul(fields.rest);
        fields.skip((name.len() + 1).next_multiple_of(if self.version < 3 { 8 } else { 1 }))?;
        Ok(name)
    }

    /// Its integers, or `bool` if it is the enumeration that h5py writes for that.
    fn enumeration(&self, fields: &mut Fields<'_>) -> Result<Class> {
        let base = Self::parse(fields)?.number(fields)?;
        let boolean = (self.size, self.members()) == (1, 2)
            && self.member_name(fields)? == b"FALSE"
            && self.member_name(fields)? == b"TRUE"
            && fields.take(2)? == [0, 1];
        Ok(if boolean { Class::Number { dtype: DType::Bool, swapped: false } } else { base })
    }

    /// A complex number, if it is a real part followed by an imaginary one.
    fn compound(&self, fields: &mut Fields<'_>) -> Result<Class> {
        if self.members() != 2 {
            return Ok(RECORDS);
        }
        let mut parts = [RECORDS; 2];
        for (index, names) in [["r", "re", "real"], ["i", "im", "imag"]].iter().enumerate() {
            let name = self.member_name(fields)?;
            let offset = fields.size(if self.version < 3 { 4 } else { width_of(self.size) })?;
            let part = Self::parse(fields.skip(if self.version == 1 { 28 } else { 0 })?)?;
            let named = names.iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes()));
            if !named
                || part.class != 1
                || (offset, self.size / 2) != (index * part.size, part.size)
            {
                return Ok(RECORDS);
            }
            parts[index] = part.number(fields)?;
        }
        Ok(if parts[0] == parts[1] { complex(parts[0]) } else { RECORDS })
    }
}

fn complex(part: Class) -> Class {
    match part {
        Class::Number { dtype: DType::F32, swapped } => {
            Class::Number { dtype: DType::C64, swapped }
        }
        Class::Number { dtype: DType::F64, swapped } => {
            Class::Number { dtype: DType::C128, swapped }
        }
        _ => Class::Other("complex numbers other than of 64 and 128 bits"),
    }
}

pub struct Dataspace {
    pub shape: Shape,
    /// The most that each dimension may grow to, or `None` where there is no limit.
    pub limits: Vec<Option<usize>>,
}

impl Dataspace {
    /// `None` for the space with neither a shape nor an element.
    pub fn parse(container: &Container<'_>, body: &[u8]) -> Result<Option<Self>> {
        let mut fields = Fields::little_endian(body);
        let (version, rank, flags) = (fields.byte()?, fields.size(1)?, fields.byte()?);
        if fields.take(if version == 1 { 5 } else { 1 })? == [2] {
            return Ok(None);
        }
        let mut lengths = || (0..rank).map(|_| container.length(&mut fields)).collect();
        let shape: Result<Shape> = lengths();
        let limits = if flags & 1 != 0 { lengths()? } else { shape.clone()? };
        let unlimited = (u64::MAX >> (64 - 8 * container.widths(0, 1))) as usize;
        let limits = limits.iter().map(|&limit| (limit != unlimited).then_some(limit)).collect();
        Ok(Some(Self { shape: shape?, limits }))
    }

    /// The number of elements, which saturates.
    pub fn count(&self) -> usize {
        self.shape.iter().fold(1, |count, &len| count.saturating_mul(len))
    }
}
