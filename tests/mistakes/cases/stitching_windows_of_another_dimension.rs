#![allow(unused)]
include!("../fixture.rs");

fn wrong() -> Result {
    patchframe::loader::Stitch::<(Y, X)>::new([4, 4]).to_array::<Time>([])?;
    Ok(())
}

fn right() -> Result {
    patchframe::loader::Stitch::<(Y, X)>::new([4, 4]).to_array::<X>([])?;
    Ok(())
}
