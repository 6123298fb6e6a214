use super::{
    Dice, assert_close, assert_damage_is_caught, assert_windows, fixture, gradient, put, values,
};
use crate::support::fails;
use patchframe::ErrorKind::Format;
use patchframe::Result;
use patchframe::formats::{Formats, Webp};
use patchframe::ndarray::s;
use patchframe::testing::assert_source_contract;

const NAMES: [&str; 4] = ["alpha.webp", "turned.webp", "lossy.webp", "moving.webp"];

#[test]
fn pictures_read_as_they_are_shown() -> Result {
    let [alpha, turned, lossy, moving] =
        NAMES.map(|name| Formats::new().open(fixture(name)).unwrap());
    assert_windows(&alpha, &gradient([4, 9, 12]), &mut Dice(1), &"alpha");
    assert_eq!(alpha.info()?.alpha_band(), Some(3));
    let stored = gradient([3, 9, 12]);
    assert_eq!(
        values(&turned),
        stored.slice(s![.., ..;-1, ..]).permuted_axes([0, 2, 1]).into_dyn()
    );
    assert_close(&lossy, &gradient([3, 18, 22]));
    assert!(lossy.info()?.holds_quantities() && !alpha.info()?.holds_quantities());
    assert_eq!(values(&moving).slice(s![..3, .., ..]).into_dyn(), stored);
    assert!(moving.info()?.warnings()[0].to_string().contains("first of its 2 frames"));
    assert_source_contract(Webp::default(), NAMES[..3].iter().map(|name| fixture(name)));
    Ok(())
}

#[test]
fn a_size_that_the_file_cannot_hold_is_refused() -> Result {
    let folder = tempfile::tempdir()?;
    // The sides that a lossy stream states, and those of the canvas around a lossless one.
    let cases = [
        ("lossy.webp", 26, [0xff, 0x3f, 0xff, 0x3f], "too few to decode"),
        ("turned.webp", 24, [0, 0, 1, 8], "cannot have 9×65537 pixels"),
    ];
    for (name, at, sides, cause) in cases {
        let mut bytes = std::fs::read(fixture(name))?;
        bytes[at..at + 4].copy_from_slice(&sides);
        fails(Webp::open(put(&folder, name, bytes)), Format, &[name, cause]);
    }
    Ok(())
}

#[test]
fn damage_never_panics() -> Result {
    let folder = tempfile::tempdir()?;
    for name in NAMES {
        let path = put(&folder, name, std::fs::read(fixture(name))?);
        assert_damage_is_caught(&path, &path);
    }
    fails(Webp::open(put(&folder, "empty.webp", "")), Format, &["empty.webp"]);
    Ok(())
}
