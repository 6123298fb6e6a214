// Mistakes in steps on signals.

include!("../fixture.rs");

mod decimating_classes {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.clips.batches(2, |c| c.audio.classes().decimate(2)); //~ `Classes<f32, (Channel, Time)>` does not hold real quantities
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.clips.batches(2, |c| c.audio.decimate(2));
        Ok(())
    }
}

mod log_mel_of_an_image {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.log_mel(todo!())); //~ a spectrogram needs the dimension `Time`, and `(Band, Y, X)` lacks it
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.abs());
        Ok(())
    }
}

mod pcen_of_a_waveform {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.clips.batches(2, |c| c.audio.pcen(todo!())); //~ this step works along `(Frequency, Time)`, which `Lazy<f32, (Channel, Time)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.clips.batches(2, |c| c.audio.spectrogram(todo!()).pcen(todo!()));
        Ok(())
    }
}

mod resampling_an_image {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.resample(8000)); //~ this step works along `Time`, which `Lazy<u8, (Band, Y, X)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.abs());
        Ok(())
    }
}

mod spectrogram_of_an_image {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.spectrogram(todo!())); //~ a spectrogram needs the dimension `Time`, and `(Band, Y, X)` lacks it
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.abs());
        Ok(())
    }
}

mod taper_of_an_image {
    use super::*;

    fn wrong(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.taper(0.1)); //~ this step works along `Time`, which `Lazy<u8, (Band, Y, X)>` lacks
        Ok(())
    }

    fn right(d: &Data) -> Result {
        d.scenes.batches(2, |c| c.image.abs());
        Ok(())
    }
}
