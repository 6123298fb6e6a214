use super::*;
use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::geo::geometry::Point;

#[test]
fn spellings_of_one_system_are_equal() -> Result {
    for text in
        ["epsg:4326", "OGC:CRS84", "urn:ogc:def:crs:OGC:1.3:CRS84", " urn:ogc:def:crs:EPSG::4326\n"]
    {
        assert_eq!(Crs::new(text)?, Crs::epsg(4326), "{text}");
    }
    fails(Crs::new("Gauss"), ErrorKind::Unsupported, &["Gauss"]);
    fails(Crs::new(&"[".repeat(1 << 20)), ErrorKind::Limit, &["bytes"]);
    fails(Crs::epsg(1).project([0.0, 0.0], &utm()), ErrorKind::Unsupported, &["EPSG:1"]);
    Ok(())
}

#[test]
fn every_projection_returns_to_where_it_began() -> Result {
    let own = [
        "EPSG:6933",
        "ESRI:54008",
        "ESRI:54009",
        "+proj=sinu +R=6371007.181",
        "EPSG:3035",
        "EPSG:3413",
        "EPSG:3857",
    ];
    for (text, at) in own.into_iter().flat_map(|text| (0..20).map(move |at| (text, at))) {
        let (crs, place) =
            (Crs::new(text)?, [noise(at) * 80.0 - 30.0, noise(at + 99) * 60.0 + 20.0]);
        let back = crs.project(Crs::epsg(4326).project(place, &crs)?, &Crs::epsg(4326))?;
        assert!(
            (back[0] - place[0]).hypot(back[1] - place[1]) < 1e-7,
            "{text}: {place:?} became {back:?}"
        );
    }
    fails(
        Crs::new("ESRI:54009")?.project([1.8e7, 9e6], &Crs::epsg(4326)),
        ErrorKind::OutOfBounds,
        &["no place"],
    );
    Ok(())
}

#[test]
fn a_shift_that_needs_a_grid_is_refused_and_its_cure_works() -> Result {
    let (degrees, britain) = (Crs::epsg(4326), Crs::epsg(27700));
    fails(
        degrees.project([-2.0, 53.0], &britain),
        ErrorKind::Unsupported,
        &["OSGB36", "grid file", "approximate()"],
    );
    fails(
        Crs::epsg(4267).project([-100.0, 40.0], &degrees),
        ErrorKind::Unsupported,
        &["NAD27", "grid file"],
    );
    let moved = Shape::new(Point::new(-2.0, 53.0), &degrees)?.to_crs(&britain.approximate())?;
    assert_eq!(moved.crs(), &britain);
    let Geometry::Point(at) = moved.geometry() else { panic!("{moved:?}") };
    assert!((at.x() - 400_097.0).hypot(at.y() - 344_742.0) < 5.0, "{at:?}");
    fails(
        Crs::new("+proj=longlat +ellps=bessel")?.project([9.0, 50.0], &degrees),
        ErrorKind::Unsupported,
        &["towgs84"],
    );
    let [lon, _] = Crs::new("+proj=longlat +ellps=bessel +towgs84=598,73,418")?
        .project([9.0, 50.0], &degrees)?;
    assert!((1e-4..1e-2).contains(&(lon - 9.0).abs()), "{lon}");
    Ok(())
}
