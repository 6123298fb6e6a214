//! The arrays beside one in its group, among which are its coordinates.

use super::element;
use super::node::Array;
use super::reader::ZarrReader;
use crate::array::{AnyArray, Run, Shape};
use crate::error::Result;
use crate::formats::conventions::{FILL_VALUE, Neighbours, Variable};
use crate::formats::{OpenOptions, inner};
use crate::source::ReadContext;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Component, Path};

pub struct Group<'a>(pub &'a Path);

impl Neighbours for Group<'_> {
    fn named(&self, name: &str) -> Result<Option<Variable<'_>>> {
        let is_name = Path::new(name).components().eq([Component::Normal(name.as_ref())]);
        let folder = self.0.join(name);
        let Some(array) = is_name.then(|| Array::at(&folder)).transpose()?.flatten() else {
            return Ok(None);
        };
        let mut attributes = BTreeMap::deserialize(array.attributes()?).unwrap_or_default();
        let document = &array.document;
        let dims: &Value =
            attributes.get("_ARRAY_DIMENSIONS").unwrap_or(&document["dimension_names"]);
        let dims = Vec::deserialize(dims).unwrap_or_default();
        let shape = Vec::<usize>::deserialize(&document["shape"]).unwrap_or_default().into();
        let has_numbers = element::coded(&document["dtype"]).is_ok()
            || element::named(&document["data_type"]).is_ok();
        // Zero is the fill value of any array that was given none.
        let fill = element::marker(&document["fill_value"]).filter(|fill| *fill != 0.0);
        let fill = attributes.get(FILL_VALUE).and_then(element::marker).or(fill);
        attributes.insert(FILL_VALUE.into(), fill.into());
        let item = inner::lazy(&folder.clone(), move || {
            Ok(Box::new(ZarrReader::new(Array::find(&folder, None)?, &OpenOptions::new(), None)?))
        });
        let read = move |region: &[Run]| {
            let info = item.info()?;
            let is_inside = |(run, len): (&Run, &usize)| run.bounds().end <= *len;
            let fits =
                region.len() == info.shape.len() && region.iter().zip(&info.shape).all(is_inside);
            crate::error::ensure!(fits, Changed, "a coordinate changed while it was read");
            let shape: Shape = region.iter().map(|run| run.len).collect();
            let mut values = AnyArray::zeros(&shape, info.dtype)?;
            item.read(region, &mut values.target(), &ReadContext::default()).map(|()| values)
        };
        let read = has_numbers.then(|| Box::new(read) as _);
        Ok(Some(Variable { name: name.into(), dims, shape, attributes, read }))
    }
}
