// Mistakes in loaders.

include!("../fixture.rs");

mod crop_of_bare_numbers {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image).random_crop((8, 8)); //~ `({integer}, {integer})` is not a coordinate or a tuple of coordinates
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image).random_crop((Y(8), X(8)));
        Ok(())
    }
}

mod flip_along_a_unit {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image).random_flip(Seconds); //~ mismatched types
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image).random_flip(X);
        Ok(())
    }
}

mod loader_iterated_with_no_epoch {
    use super::*;

    fn wrong(d: &Data) -> Result {
        for batch in d.scenes.batches(2, |c| c.image) {} //~ a loader is not an iterator; iterate over `.epoch(number)`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        for batch in d.scenes.batches(2, |c| c.image).epoch(0) {}
        Ok(())
    }
}

mod mix_up_of_class_numbers {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.clips.batches(2, |c| (c.audio, c.sound)).mix_rows(patchframe::loader::MixUp::new(0.2)); //~ `MixUp` cannot mix the rows of `(ArrayBase<OwnedRepr<f32>, Dim<[usize; 3]>, f32>, ArrayBase<OwnedRepr<i64>, Dim<[usize; 1]>, i64>)`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.clips.batches(2, |c| (c.audio, c.sound)).soft_targets(2).mix_rows(patchframe::loader::MixUp::new(0.2));
        Ok(())
    }
}

mod padded_twice {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.clips.batches(2, |c| c.audio.padded(Time).padded(Time)); //~ no method named `padded` found for struct `Ragged<A, How>` in the current scope
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.clips.batches(2, |c| c.audio.padded(Time));
        Ok(())
    }
}

mod padding_a_dimension_the_array_lacks {
    use super::*;

    fn wrong(Data { clips, .. }: Data) -> Result {
        clips.batches(8, |c| c.audio.padded(X)); //~ `X` does not measure any dimension of `(Channel, Time)`
        Ok(())
    }

    fn right(Data { clips, .. }: Data) -> Result {
        clips.batches(8, |c| c.audio.padded(Time));
        Ok(())
    }
}

mod split_by_a_float {
    use super::*;

    fn wrong(Data { ticks, .. }: Data) -> Result {
        ticks.split_by(|c| c.price, [0.8, 0.2], 7)?; //~ `f64` cannot be an index or a key
        Ok(())
    }

    fn right(Data { ticks, .. }: Data) -> Result {
        ticks.split_by(|c| c.venue, [0.8, 0.2], 7)?;
        Ok(())
    }
}

mod statistics_along_a_dimension_the_array_lacks {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.statistics(|c| c.image, Time)?; //~ `Time` does not measure any dimension of `(Band, Y, X)`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.statistics(|c| c.image, Band)?;
        Ok(())
    }
}

mod statistics_along_another_dimension {
    use super::*;

    fn wrong(d: &Data) -> Result {
        let found = d.scenes.statistics(|c| c.image, Y)?;
        d.scenes.batches(2, |c| c.image.normalize(X, found.means(), found.deviations())); //~ `normalize` along `X` takes lists of numbers, or statistics that were taken along `X`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        let found = d.scenes.statistics(|c| c.image, Y)?;
        d.scenes.batches(2, |c| c.image.normalize(Y, found.means(), found.deviations()));
        Ok(())
    }
}

mod transform_of_another_element {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image).transform(|image: Array3<f32>, _| Ok(image)); //~ type mismatch in closure arguments
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image).transform(|image: Array3<u8>, _| Ok(image));
        Ok(())
    }
}

mod transform_of_the_whole_batch {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image).transform(|images: Array4<u8>, _| Ok(images)); //~ type mismatch in closure arguments
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image).transform(|images: Array3<u8>, _| Ok(images));
        Ok(())
    }
}

mod transform_with_no_ok {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image).transform(|image, _| image.mapv(f32::from)); //~ mismatched types
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image).transform(|image, _| Ok(image.mapv(f32::from)));
        Ok(())
    }
}

mod turn_in_one_dimension {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image).random_turn(X, X); //~ a turn needs two different dimensions, not `(X, X)`
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image).random_turn(Y, X);
        Ok(())
    }
}

mod wrong_batch_element_type {
    use super::*;

    fn wrong(Data { scenes, .. }: Data) -> Result {
        let x: Array4<f32> = scenes.batches(8, |c| c.image).epoch(0).next().unwrap()?; //~ `?` operator has incompatible types
        Ok(())
    }

    fn right(Data { scenes, .. }: Data) -> Result {
        let x: Array4<u8> = scenes.batches(8, |c| c.image).epoch(0).next().unwrap()?;
        Ok(())
    }
}

mod wrong_batch_rank {
    use super::*;

    fn wrong(Data { scenes, .. }: Data) -> Result {
        let x: Array3<u8> = scenes.batches(8, |c| c.image).epoch(0).next().unwrap()?; //~ `?` operator has incompatible types
        Ok(())
    }

    fn right(Data { scenes, .. }: Data) -> Result {
        let x: Array4<u8> = scenes.batches(8, |c| c.image).epoch(0).next().unwrap()?;
        Ok(())
    }
}
