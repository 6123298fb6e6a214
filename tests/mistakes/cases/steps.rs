// Mistakes in steps on arrays.

include!("../fixture.rs");

mod arg_max_of_an_absent_dimension {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.arg_max(Time)); //~ `Time` is not one of several dimensions in `(Band, Y, X)`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.arg_max(Band));
        Ok(())
    }
}

mod blocks_along_an_absent_dimension {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.map_blocks(Time(1), |block| Ok(block.to_owned()))); //~ this step works along `Time`, which `Lazy<u8, (Band, Y, X)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.map_blocks(X(1), |block| Ok(block.to_owned())));
        Ok(())
    }
}

mod concat_along_an_absent_dimension {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.concat(Time, [c.image])); //~ this step works along `Time`, which `Lazy<u8, (Band, Y, X)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.concat(Band, [c.image]));
        Ok(())
    }
}

mod conversion_that_loses_values {
    use super::*;

    fn wrong(Data { clips, .. }: Data) -> Result {
        clips.batches(8, |c| c.audio.convert::<i32>()); //~ an array of `f32` cannot be converted to `i32`
        Ok(())
    }

    fn right(Data { clips, .. }: Data) -> Result {
        clips.batches(8, |c| c.audio.convert::<f64>());
        Ok(())
    }
}

mod fill_of_a_float_in_bytes {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.fill_invalid(0.5)); //~ mismatched types
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.fill_invalid(0));
        Ok(())
    }
}

mod fill_of_another_type {
    use super::*;

    fn wrong(Data { scenes, .. }: Data) -> Result {
        scenes.column(|c| c.image.fill(0.5))?; //~ mismatched types
        Ok(())
    }

    fn right(Data { scenes, .. }: Data) -> Result {
        scenes.column(|c| c.image.fill(0))?;
        Ok(())
    }
}

mod flip_of_a_dimension_the_array_lacks {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(8, |c| c.image.flip(Time)); //~ this step works along `Time`, which `Lazy<u8, (Band, Y, X)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(8, |c| c.image.flip(X));
        Ok(())
    }
}

mod mask_that_is_no_condition {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.valid_where(c.image)); //~ expected `Lazy<bool, (Band, Y, X)>` here, or a number of its element type, found `Expr<Lazy<u8, (Band, Y, X)>>`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.valid_where(c.image.gt(0)));
        Ok(())
    }
}

mod means_that_are_text {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.normalize(Band, ["0"], [1])); //~ `normalize` along `Band` takes lists of numbers, or statistics that were taken along `Band`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.normalize(Band, [0], [1]));
        Ok(())
    }
}

mod mixing_down_an_image {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(8, |c| c.image.mix_down()); //~ this step works along `(Channel, Time)`, which `Lazy<u8, (Band, Y, X)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.clips.batches(8, |c| c.audio.mix_down());
        Ok(())
    }
}

mod new_axis_that_is_there {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.new_axis(Band)); //~ `Lazy<u8, (Band, Y, X)>` cannot take `Band` as a new dimension
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.new_axis(Time));
        Ok(())
    }
}

mod normalising_a_dimension_the_array_lacks {
    use super::*;

    fn wrong(Data { scenes, .. }: Data) -> Result {
        scenes.batches(8, |c| c.image.normalize(Channel, [0.0], [1.0])); //~ this step works along `Channel`, which `Lazy<u8, (Band, Y, X)>` lacks
        Ok(())
    }

    fn right(Data { scenes, .. }: Data) -> Result {
        scenes.batches(8, |c| c.image.normalize(Band, [0.0], [1.0]));
        Ok(())
    }
}

mod normalising_classes {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(8, |c| c.image.classes().normalize(Band, [0], [1])); //~ `Classes<u8, (Band, Y, X)>` does not hold real quantities
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(8, |c| c.image.normalize(Band, [0], [1]));
        Ok(())
    }
}

mod one_hot_along_a_dimension_that_is_there {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.one_hot(Band(3))); //~ `Lazy<u8, (Band, Y, X)>` cannot take `Band` as a new dimension
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.one_hot(Time(3)));
        Ok(())
    }
}

mod pad_along_an_absent_dimension {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.pad(Time(1), Time(1), Border::Reflect)); //~ this step works along `Time`, which `Lazy<u8, (Band, Y, X)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.pad(X(1), X(1), Border::Reflect));
        Ok(())
    }
}

mod reducing_an_absent_dimension {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.reduce_along(Time, Reducer::Mean)); //~ `Time` is not one of several dimensions in `(Band, Y, X)`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.reduce_along(Band, Reducer::Mean));
        Ok(())
    }
}

mod root_of_classes {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.classes().sqrt()); //~ `Classes<u8, (Band, Y, X)>` does not hold real quantities
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.sqrt());
        Ok(())
    }
}

mod squeeze_of_a_dimension_the_array_lacks {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(8, |c| c.image.squeeze(Time)); //~ `Time` is not one of several dimensions in `(Band, Y, X)`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(8, |c| c.image.squeeze(Band));
        Ok(())
    }
}

mod standardizing_an_absent_dimension {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.standardize_each(Time)); //~ this step works along `Time`, which `Lazy<u8, (Band, Y, X)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.standardize_each(Band));
        Ok(())
    }
}

mod standardizing_classes {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.classes().standardize()); //~ `Classes<u8, (Band, Y, X)>` does not hold real quantities
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.standardize());
        Ok(())
    }
}

mod step_on_text {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(8, |c| c.name.flip(X)); //~ `Expr<String>` is not a `Lazy` array, or an expression of one
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(8, |c| c.image.flip(X));
        Ok(())
    }
}

mod sum_of_unlike_arrays {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(8, |c| c.image + c.image.convert::<f32>()); //~ expected `Lazy<u8, (Band, Y, X)>` here, or a number of its element type, found `Expr<Lazy<f32, (Band, Y, X)>>`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(8, |c| c.image.convert::<f32>() + c.image.convert::<f32>());
        Ok(())
    }
}

mod take_along_an_absent_dimension {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.take(Time, [0])); //~ this step works along `Time`, which `Lazy<u8, (Band, Y, X)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.take(Band, [0]));
        Ok(())
    }
}

mod too_few_names_for_the_dimensions {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.with_dims::<(Y, X)>()); //~ `(Y, X)` does not name each dimension of `Lazy<u8, (Band, Y, X)>` once
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.with_dims::<(Time, Y, X)>());
        Ok(())
    }
}

mod transpose_to_other_dimensions {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(8, |c| c.image.transpose::<(Y, X, Time)>()); //~ `(Y, X, Time)` is not the dimensions of `Lazy<u8, (Band, Y, X)>` in another order
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(8, |c| c.image.transpose::<(Y, X, Band)>());
        Ok(())
    }
}

mod turning_in_one_dimension {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.turn(X, X, 1)); //~ a turn needs two different dimensions, not `(X, X)`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.turn(Y, X, 1));
        Ok(())
    }
}

mod turning_out_of_the_array {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.turn(Time, X, 1)); //~ this step works along `(Time, _)`, which `Lazy<u8, (Band, Y, X)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.turn(Y, X, 1));
        Ok(())
    }
}
