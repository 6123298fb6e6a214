#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    #[derive(Schema)]
    struct N {
        window: Slice<(Y, X)>,
        #[patchframe(slice_by = window)]
        image: Raster<u8>,
        mask: Raster<u8>,
    }
    Ok(())
}

fn right() -> Result {
    #[derive(Schema)]
    struct N {
        window: Slice<(Y, X)>,
        #[patchframe(slice_by = window)]
        image: Raster<u8>,
        #[patchframe(uncut)]
        overview: Raster<u8>,
        sound: Audio,
    }
    Ok(())
}
