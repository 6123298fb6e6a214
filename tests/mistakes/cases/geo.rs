// Mistakes in steps on maps.

include!("../fixture.rs");

mod footprint_of_a_sound {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.clips.values(|c| c.audio.footprint())?; //~ this step works along `(Y, X)`, which `Lazy<f32, (Channel, Time)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.values(|c| c.image.footprint())?;
        Ok(())
    }
}

mod intersecting_a_raster_itself {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.semi_join(&d.scenes, |a, b| intersects(a.image, b.image.footprint()))?; //~ type mismatch resolving `<Lazy<u8, (Band, Y, X)> as Value>::Present == Shape`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.semi_join(&d.scenes, |a, b| intersects(a.image.footprint(), b.image.footprint()))?;
        Ok(())
    }
}

mod mosaic_of_sounds {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.clips.mosaic(|c| c.audio)?; //~ this step works along `(Y, X)`, which `Lazy<f32, (Channel, Time)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.mosaic(|c| c.image)?;
        Ok(())
    }
}

mod regridding_a_sound {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.clips.batches(2, |c| c.audio.regrid(10.0, Resampling::Nearest)); //~ this step works along `(Y, X)`, which `Lazy<f32, (Channel, Time)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.regrid(10.0, Resampling::Nearest));
        Ok(())
    }
}

mod reprojecting_to_a_number {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.reproject(3035, 10.0, Resampling::Nearest)); //~ mismatched types
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.reproject(&Crs::epsg(3035), 10.0, Resampling::Nearest));
        Ok(())
    }
}

mod splitting_by_ground_with_no_shape {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.split_by_ground(|c| c.image, patchframe::Metres(9.0), patchframe::Metres(1.0), [0.5, 0.5], 7)?; //~ mismatched types
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.split_by_ground(|c| c.image.footprint(), patchframe::Metres(9.0), patchframe::Metres(1.0), [0.5, 0.5], 7)?;
        Ok(())
    }
}

mod windows_of_metres_with_no_unit {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.pixels_in(|c| c.image, 32.0)?; //~ mismatched types
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.pixels_in(|c| c.image, patchframe::Metres(32.0))?;
        Ok(())
    }
}
