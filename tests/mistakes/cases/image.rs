// Mistakes in steps on pictures.

include!("../fixture.rs");

mod blur_of_a_sound {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.clips.batches(2, |c| c.audio.blur(1.0)); //~ this step works along `(Y, X)`, which `Lazy<f32, (Channel, Time)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.clips.batches(2, |c| c.audio.abs());
        Ok(())
    }
}

mod blur_of_classes {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.classes().blur(1.0)); //~ `Classes<u8, (Band, Y, X)>` does not hold real quantities
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.blur(1.0));
        Ok(())
    }
}

mod imagenet_of_a_sound {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.clips.batches(2, |c| c.audio.normalize_imagenet()); //~ this step works along `Band`, which `Lazy<f32, (Channel, Time)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.clips.batches(2, |c| c.audio.standardize());
        Ok(())
    }
}

mod resize_along_an_absent_dimension {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.resize(Time(8), Filter::Bilinear)); //~ this step works along `Time`, which `Lazy<u8, (Band, Y, X)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.resize(X(8), Filter::Bilinear));
        Ok(())
    }
}

mod resize_to_bare_numbers {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.resize((8, 8), Filter::Bilinear)); //~ `({integer}, {integer})` is not a dimension or a tuple of dimensions that all differ //~ this step works along `({integer}, {integer})`, which `Lazy<u8, (Band, Y, X)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.resize((Y(8), X(8)), Filter::Bilinear));
        Ok(())
    }
}

mod rgb_of_a_sound {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.clips.batches(2, |c| c.audio.rgb()); //~ this step works along `Band`, which `Lazy<f32, (Channel, Time)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.clips.batches(2, |c| c.audio.mix_down());
        Ok(())
    }
}

mod warp_of_a_sound {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.clips.batches(2, |c| c.audio.warp(Affine::new(), Filter::Nearest)); //~ this step works along `(Y, X)`, which `Lazy<f32, (Channel, Time)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.clips.batches(2, |c| c.audio.abs());
        Ok(())
    }
}
