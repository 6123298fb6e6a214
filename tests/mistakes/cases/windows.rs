// Mistakes in slices and windows.

include!("../fixture.rs");

mod bare_number_as_a_window_size {
    use super::*;

    fn wrong(Data { scenes, .. }: Data) -> Result {
        scenes.windows(|c| c.image, Grid::new(64))?; //~ `{integer}` is not a coordinate or a tuple of coordinates
        Ok(())
    }

    fn right(Data { scenes, .. }: Data) -> Result {
        scenes.windows(|c| c.image, Grid::new(X(64)))?;
        Ok(())
    }
}

mod bare_numbers_as_a_slice {
    use super::*;

    fn wrong(Data { core, .. }: Data) -> Result {
        core.slice(0..8); //~ `{integer}` is not a coordinate such as `Y` or `Seconds`
        Ok(())
    }

    fn right(Data { core, .. }: Data) -> Result {
        core.slice(Depth(0)..Depth(8));
        Ok(())
    }
}

mod computed_field_takes_the_wrong_array {
    use super::*;

    fn wrong(Data { clips, .. }: Data) -> Result {
        clips.values(|c| c.audio.apply(|a: Array1<f32>| a.sum())); //~ type mismatch in closure arguments
        Ok(())
    }

    fn right(Data { clips, .. }: Data) -> Result {
        clips.values(|c| c.audio.apply(|a: Array2<f32>| a.sum()));
        Ok(())
    }
}

mod coupling_the_wrong_way_round {
    use super::*;

    fn wrong(Data { scenes, .. }: Data) -> Result {
        scenes.couple(|c| c.window.slice_by(c.image))?; //~ `Slice<(Y, X)>` is not a `Lazy` array, so it cannot be sliced //~ `Lazy<u8, (Band, Y, X)>` is not a `Slice`
        Ok(())
    }

    fn right(Data { scenes, .. }: Data) -> Result {
        scenes.couple(|c| c.image.slice_by(c.window))?;
        Ok(())
    }
}

mod custom_unit_on_the_wrong_array {
    use super::*;

    fn wrong(Data { scenes, .. }: Data) -> Result {
        scenes.row(0)?.image.slice(Metres(0.0)..Metres(2.0)); //~ `Metres` does not measure any dimension of `(Band, Y, X)`
        Ok(())
    }

    fn right(Data { core, .. }: Data) -> Result {
        core.slice(Metres(0.0)..Metres(2.0));
        Ok(())
    }
}

mod cut_along_a_dimension_the_array_lacks {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.cut(|c| c.image, Grid::new(Time(16)))?; //~ `Time` does not measure any dimension of `(Band, Y, X)`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.cut(|c| c.image, Grid::new(X(16)))?;
        Ok(())
    }
}

mod extent_of_a_non_array {
    use super::*;

    fn wrong(Data { scenes, .. }: Data) -> Result {
        scenes.windows(|c| c.name, Grid::new(X(64)))?; //~ windows cannot be planned over `String`
        Ok(())
    }

    fn right(Data { scenes, .. }: Data) -> Result {
        scenes.windows(|c| c.image, Grid::new(X(64)))?;
        Ok(())
    }
}

mod inclusive_range_as_a_slice {
    use super::*;

    fn wrong(Data { core, .. }: Data) -> Result {
        core.slice(Depth(0)..=Depth(8))?; //~ `RangeInclusive<Depth>` is not a slice or a range of coordinates
        Ok(())
    }

    fn right(Data { core, .. }: Data) -> Result {
        core.slice(Depth(0)..Depth(8))?;
        Ok(())
    }
}

mod nullable_slice_drives_a_non_null_array {
    use super::*;

    fn wrong(Data { scenes, .. }: Data) -> Result {
        scenes.couple(|c| c.image.slice_by(c.crop))?; //~ this can be null, so the `Lazy<u8, (Band, Y, X)>` field that depends on it must be an `Option`
        Ok(())
    }

    fn right(Data { scenes, .. }: Data) -> Result {
        scenes.couple(|c| c.image.slice_by(c.window))?;
        Ok(())
    }
}

mod one_name_for_a_pair {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.explode(&d.tiles)?.batches(2, |c| c.image); //~ no field `image` on type `(SceneCols, WindowPlanCols<Scene, (Y, X)>)`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.explode(&d.tiles)?.batches(2, |(c, _)| c.image);
        Ok(())
    }
}

mod plan_with_no_question_mark {
    use super::*;

    fn wrong(d: &Data) -> Result {
        let plan = d.scenes.windows(|c| c.image, Grid::new(X(16)));
        d.scenes.explode(&plan)?; //~ mismatched types
        Ok(())
    }

    fn right(d: &Data) -> Result {
        let plan = d.scenes.windows(|c| c.image, Grid::new(X(16)))?;
        d.scenes.explode(&plan)?;
        Ok(())
    }
}

mod seconds_in_single_precision {
    use super::*;

    fn wrong(Data { clips, .. }: Data) -> Result {
        clips.column(|c| Seconds::between(c.audio.length(Time).cast::<f32>(), 9.0))?; //~ expected `f64` here, found `Expr<f32>` //~ expected `f64` here, found `Expr<f32>`
        Ok(())
    }

    fn right(Data { clips, .. }: Data) -> Result {
        clips.column(|c| Seconds::between(c.audio.length(Seconds), 9.0))?;
        Ok(())
    }
}

mod seconds_on_a_pixel_axis {
    use super::*;

    fn wrong(Data { scenes, .. }: Data) -> Result {
        scenes.windows(|c| c.image, Grid::new(Seconds(1.0)))?; //~ `Seconds` does not measure any dimension of `(Band, Y, X)`
        Ok(())
    }

    fn right(Data { scenes, .. }: Data) -> Result {
        scenes.windows(|c| c.image, Grid::new(X(64)))?;
        Ok(())
    }
}

mod slice_on_a_dimension_the_array_lacks {
    use super::*;

    fn wrong(Data { clips, .. }: Data) -> Result {
        clips.row(0)?.audio.slice(Y(0)..Y(8)); //~ `Y` does not measure any dimension of `(Channel, Time)`
        Ok(())
    }

    fn right(Data { clips, .. }: Data) -> Result {
        clips.row(0)?.audio.slice(Time(0)..Time(8));
        Ok(())
    }
}

mod stitching_windows_of_another_dimension {
    use super::*;

    fn wrong() -> Result {
        patchframe::loader::Stitch::<(Y, X)>::new([4, 4]).to_array::<Time>([])?; //~ `Time` does not measure any dimension of `(Y, X)`
        Ok(())
    }

    fn right() -> Result {
        patchframe::loader::Stitch::<(Y, X)>::new([4, 4]).to_array::<X>([])?;
        Ok(())
    }
}

mod stride_in_another_unit {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.clips.windows(|c| c.audio, Grid::new(Seconds(1.0)).stride(Time(4000)))?; //~ this grid's size is in `Seconds`, so its stride and offset cannot be in `Time`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.clips.windows(|c| c.audio, Grid::new(Seconds(1.0)).stride(Seconds(0.5)))?;
        Ok(())
    }
}

mod windows_in_seconds_over_samples {
    use super::*;

    fn wrong(Data { clips, .. }: Data) -> Result {
        clips.windows(|c| c.audio.extent(), Grid::new(Seconds(1.0)))?; //~ a slice over `(Channel, Time)` has no axis `Seconds`
        Ok(())
    }

    fn right(Data { clips, .. }: Data) -> Result {
        clips.windows(|c| c.audio, Grid::new(Seconds(1.0)))?;
        Ok(())
    }
}
