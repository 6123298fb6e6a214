#![allow(unused)]
include!("../fixture.rs");

fn wrong(d: &Data) -> Result {
    d.scenes.batches(8, |c| c.image.mix_down());
    Ok(())
}

fn right(d: &Data) -> Result {
    d.clips.batches(8, |c| c.audio.mix_down());
    Ok(())
}
