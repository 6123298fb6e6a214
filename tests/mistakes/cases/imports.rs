//! rustc stops at an import that fails, so this has a file of its own.

include!("../fixture.rs");

mod wrong_path_of_the_crate {
    use super::*;

    fn wrong() -> Result {
        #[derive(Schema)]
        #[patchframe(crate = ::patch_frame)] //~ unresolved import `patch_frame`
        struct N {
            a: u64,
        }
        Ok(())
    }

    fn right() -> Result {
        #[derive(Schema)]
        #[patchframe(crate = ::patchframe)]
        struct N {
            a: u64,
        }
        Ok(())
    }
}
