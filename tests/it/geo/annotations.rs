use super::*;
use crate::support::fails;
use patchframe::ErrorKind::{Format, MissingRow};
use patchframe::geo::Annotation;
use patchframe::ndarray::array;
use std::fs;

fn sides(it: &Annotation) -> [f64; 4] {
    [it.xmin, it.ymin, it.xmax, it.ymax]
}

#[test]
fn coco_boxes_polygons_and_run_lengths_become_masks() -> Result {
    let folder = tempfile::tempdir()?;
    let read = |objects: &str| {
        let head = r#""images": [{"id": 4, "file_name": "s0.jpg"}], "categories": [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}, {"id": 3, "name": "c"}]"#;
        fs::write(
            folder.path().join("coco.json"),
            format!(r#"{{{head}, "annotations": [{objects}]}}"#),
        )?;
        Annotation::read_coco(folder.path().join("coco.json"))
    };
    let labels = read(
        r#"{"image_id": 4, "category_id": 1, "bbox": [3, 0, 1, 2], "segmentation": []},
           {"image_id": "4", "category_id": 2.0, "segmentation": [[0, 0, 2, 0, 2, 1, 0, 1], [5, 5]]},
           {"image_id": 4, "category_id": 3, "iscrowd": 1, "segmentation": {"size": [3, 4], "counts": [5, 2, 5]}}"#,
    )?;
    assert_eq!((sides(&labels.row(2)?), labels.row(2)?.is_ignored), ([1.0, 0.0, 3.0, 3.0], true));
    let photos = scenes([3, 3].map(|rows| Map::<u8>::from_array(Array3::zeros((3, rows, 4)))))?;
    let photos = photos.attach(&labels, |photo, it| photo.name.eq(it.image))?;
    let masks = photos
        .column(|c| c.attached.rasterize_like(c.image, |it| (it.shape, it.number.required()), 0))?;
    assert_eq!(masks, array![[[2, 2, 3, 1], [0, 0, 0, 1], [0, 3, 0, 0]], [[0; 4]; 3]]);

    let packed = read(
        r#"{"image_id": 4, "category_id": 3, "segmentation": {"size": [3, 4], "counts": "525"}}"#,
    )?;
    assert_eq!(packed.row(0)?.shape, labels.row(2)?.shape);
    for (object, cause) in [
        (r#""image_id": 5, "category_id": 1"#, "no image has the id 5"),
        (r#""image_id": 4, "category_id": 1, "bbox": [3, 0, -1, 2]"#, "reversed"),
        (
            r#""image_id": 4, "category_id": 1, "segmentation": {"size": [3, 4], "counts": [5]}"#,
            "not 3×4",
        ),
    ] {
        fails(read(&format!("{{{object}}}")), Format, &["coco.json", "shape 1", cause]);
    }
    Ok(())
}

#[test]
fn yolo_and_voc_count_the_same_pixels() -> Result {
    let (folder, photos) =
        (tempfile::tempdir()?, scenes([Map::<u8>::from_array(Array3::zeros((3, 10, 20)))])?);
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text);
    let yolo = || Annotation::read_yolo(&folder, &photos, |c| (c.name, c.image));
    write("s0.txt", "1 0.25 0.5 0.5 0,2\r\n\r\n0 0 0 1 0 0.5 0.5\r\n")?;
    assert_eq!(yolo()?.column(|c| c.class)?, ["1", "0"]);
    write("classes.txt", "cat\ndog\n")?;
    let object = "<object><name>dog</name><bndbox><xmin>1</xmin><ymin>5</ymin><xmax>10</xmax><ymax>6</ymax></bndbox></object>";
    write("s0.xml", &format!("<annotation>{object}</annotation>"))?;
    assert_eq!(
        Annotation { number: None, ..yolo()?.row(0)? },
        Annotation::read_voc(&folder)?.row(0)?
    );
    assert_eq!(
        (sides(&yolo()?.row(1)?), yolo()?.row(1)?.shape.area()?),
        ([0.0, 0.0, 20.0, 5.0], 50.0)
    );

    write("s0.txt", "0 0.5 0.5 0.1 0.1\n1 5 5 10 2\n")?;
    fails(yolo(), Format, &["s0.txt", "line 2", "shares"]);
    fs::rename(folder.path().join("s0.txt"), folder.path().join("s9.txt"))?;
    fails(yolo(), MissingRow, &["s9.txt"]);
    write(
        "s0.xml",
        &format!("<annotation>{object}{}</annotation>", object.replace("ymax", "bottom")),
    )?;
    fails(Annotation::read_voc(&folder), Format, &["s0.xml", "shape 2", "<ymax>"]);
    Ok(())
}
