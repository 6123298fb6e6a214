//! Attributes and small datasets, as numbers and text.

use super::container::{Container, text};
use super::datatype::{Class, Dataspace, Datatype};
use super::object::{Kind, Object};
use crate::error::Result;
use crate::formats::fields::Fields;
use crate::formats::number::Number;
use serde_json::Value;
use std::collections::BTreeMap;

/// Elements as the file stores them.
pub struct Values {
    pub datatype: Datatype,
    pub bytes: Vec<u8>,
}

impl Values {
    fn elements(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.chunks_exact(self.datatype.size)
    }

    fn number(&self, element: &[u8]) -> Option<Number> {
        let Class::Number { dtype, swapped } = self.datatype.class else { return None };
        let big_endian = swapped != cfg!(target_endian = "big");
        Fields { rest: element, big_endian }.number(dtype).ok()?
    }

    /// Its real numbers: none, if it holds something else.
    pub fn numbers(&self) -> Vec<f64> {
        let numbers = self.elements().map_while(|element| self.number(element));
        numbers.map(f64::from).collect()
    }

    /// Its first `most` strings: none, if it holds something else.
    pub fn texts(&self, container: &Container<'_>, most: usize) -> Result<Vec<String>> {
        let elements = self.elements().take(most);
        match self.datatype.class {
            Class::FixedText => Ok(elements.map(|bytes| text(bytes).trim_end().into()).collect()),
            Class::Text => elements.map(|id| Ok(text(&container.variable_length(id)?))).collect(),
            _ => Ok(Vec::new()),
        }
    }

    /// The first address in list number `index` of references.
    pub fn reference(&self, container: &Container<'_>, index: usize) -> Result<Option<u64>> {
        let list = self.elements().nth(index).filter(|_| self.datatype.class == Class::References);
        match list.map(|id| container.variable_length(id)).transpose()? {
            Some(list) if !list.is_empty() => container.address(&mut Fields::little_endian(&list)),
            _ => Ok(None),
        }
    }

    /// One number or string, or a short list of them.
    pub fn to_json(&self, container: &Container<'_>) -> Result<Option<Value>> {
        const LONGEST_LIST: usize = 64;
        if self.elements().count() > LONGEST_LIST {
            return Ok(None);
        }
        let numbers = self.elements().map_while(|element| self.number(element));
        let numbers = numbers.map(Value::from);
        let texts = self.texts(container, LONGEST_LIST)?.into_iter().map(Value::from);
        let mut list: Vec<_> = numbers.chain(texts).collect();
        Ok(if list.len() > 1 { Some(list.into()) } else { list.pop() })
    }
}

impl Container<'_> {
    /// An object's attributes: all of them, or the one called `name`.
    pub fn attributes(
        &self,
        object: &Object,
        name: Option<&str>,
    ) -> Result<BTreeMap<String, Values>> {
        let mut attributes = BTreeMap::new();
        self.named_messages(object, Kind::Attribute, name, |body| {
            let mut fields = Fields::little_endian(body);
            let (version, flags) = (fields.byte()?, fields.byte()?);
            let (alignment, shared) = if version == 1 { (8, 0) } else { (1, flags) };
            let lens = [fields.size(2)?, fields.size(2)?, fields.size(2)?];
            fields.skip(usize::from(version >= 3))?;
            let [found, datatype, space] =
                lens.map(|len| fields.take(len.next_multiple_of(alignment)));
            let found = text(found?);
            if name.is_none_or(|name| name == found) {
                let datatype = self.resolve(Kind::Datatype, datatype?, shared & 1 != 0)?;
                let datatype = Datatype::parse(&datatype)?;
                let space = self.resolve(Kind::Dataspace, space?, shared & 2 != 0)?;
                let count = Dataspace::parse(self, &space)?.map_or(0, |space| space.count());
                let bytes = fields.take(count.saturating_mul(datatype.size))?.to_vec();
                attributes.insert(found, Values { datatype, bytes });
            }
            Ok(())
        })?;
        Ok(attributes)
    }

    pub fn attribute(&self, object: &Object, name: &str) -> Result<Option<Values>> {
        Ok(self.attributes(object, Some(name))?.remove(name))
    }

    /// The first string of an attribute.
    pub fn text_attribute(&self, object: &Object, name: &str) -> Result<Option<String>> {
        self.attribute(object, name)?.map_or(Ok(None), |values| Ok(values.texts(self, 1)?.pop()))
    }
}
