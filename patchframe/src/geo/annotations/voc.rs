//! Pascal VOC's boxes.

use super::Annotation;
use crate::error::{Result, ensure, error};
use crate::geo::files::in_shape;
use crate::geo::plane::Bounds;
use roxmltree::{Document, Node};

fn child<'a>(node: Node<'a, 'a>, name: &str) -> Result<Node<'a, 'a>> {
    node.children()
        .find(|it| it.has_tag_name(name))
        .ok_or_else(|| error!(Format, "it has no <{name}>"))
}

fn text<'a>(node: Node<'a, 'a>, name: &str) -> Result<&'a str> {
    Ok(child(node, name)?.text().unwrap_or_default().trim())
}

pub fn read(image: &str, xml: &str) -> Result<Vec<Annotation>> {
    let document =
        Document::parse(xml).map_err(|cause| error!(Format, "this is not XML: {cause}"))?;
    let root = document.root_element();
    ensure!(
        root.has_tag_name("annotation"),
        Format,
        "this is not a Pascal VOC file, whose root is <annotation>"
    );
    let read = |object| {
        let side = |name| {
            let given = text(child(object, "bndbox")?, name)?;
            given
                .replace(',', ".")
                .parse::<f64>()
                .map_err(|_| error!(Format, "<{name}> is {given:?}, not a number"))
        };
        // Pixels count from 1, and a box holds its last. Some tools write 0 at the border.
        let (low, high) = (
            [side("xmin")?, side("ymin")?].map(|it| (it - 1.0).max(0.0)),
            [side("xmax")?, side("ymax")?],
        );
        let own = Annotation::new(
            image,
            (text(object, "name")?.into(), None),
            Bounds { low, high },
            None,
        )?;
        Ok(Annotation { is_ignored: matches!(text(object, "difficult"), Ok("1" | "true")), ..own })
    };
    let objects = root.children().filter(|it| it.has_tag_name("object")).enumerate();
    objects.map(|(at, object)| read(object).map_err(|error| in_shape(&error, at))).collect()
}
