//! A writer runs out of room, by a limit on the size of its files.

use super::child::{self, Child};
use super::kinds::{KINDS, Kind};
use super::{contents, fractions, leftovers, rounds};
use crate::support::fails;
use patchframe::{ErrorKind, Result};

#[test]
fn a_write_that_does_not_fit_names_its_file_and_harms_none() -> Result {
    if let Some((name, top)) = child::role() {
        if let refused @ Err(_) = Kind::named(&name).write(&top, 1) {
            let error = fails(refused, ErrorKind::Io, &["too large"]);
            child::tell(error.file().unwrap().display());
        }
        return Ok(());
    }
    // As often from 1 to 8 as from 8 to 64.
    let mut limits = fractions().map(|fraction| 64_f64.powf(fraction) as usize);
    for kind in KINDS {
        let mut refusals = 0;
        for blocks in [0].into_iter().chain(limits.by_ref().take(rounds(3))) {
            let (top, case) = (kind.begin()?, format!("{} in {blocks} blocks", kind.name));
            let out = top.path().join("out");
            let before = contents(&out);
            let blamed = Child::limited_to(blocks, kind.name, top.path()).finish().pop();
            let (after, left) = (contents(&out), leftovers(&out));
            assert!(left.is_empty(), "{case}: {left:?}");
            assert_eq!(kind.read(top.path())?, i64::from(blamed.is_none()), "{case}");
            assert!(blocks > 0 || (blamed.is_some() && after == before), "{case}");
            let Some(blamed) = blamed else { continue };
            refusals += 1;
            assert!(blamed.contains("/out/") && !blamed.contains(".patchframe-"), "{blamed}");
            assert!(before.iter().all(|(path, old)| after.get(path) == Some(old)), "{case}");
            // These are several writes, of which the first may have fitted.
            let has_steps = kind.name.starts_with("offloaded") || kind.name.starts_with("job");
            assert!(has_steps || after == before, "{case}");

            kind.write(top.path(), 1)?;
            assert_eq!(kind.read(top.path())?, 1, "{case}");
        }
        println!("{}: {refusals} of {} writes were refused", kind.name, 1 + rounds(3));
    }
    Ok(())
}
