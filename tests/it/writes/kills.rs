//! A writer is killed at some point of its work.

use super::child::{self, Child};
use super::kinds::{KINDS, Kind};
use super::{contents, fractions, leftovers, rounds};
use patchframe::Result;
use std::time::Instant;

#[test]
fn a_kill_leaves_the_last_finished_write_or_the_next() -> Result {
    if let Some((name, top)) = child::role() {
        let kind = Kind::named(&name);
        return (1..10_000).try_for_each(|next| kind.write(&top, next).map(|()| child::tell(next)));
    }
    let mut fractions = fractions();
    for kind in KINDS {
        let mut cut_short = 0;
        for fraction in fractions.by_ref().take(rounds(3)) {
            let top = kind.begin()?;
            let mut writer = Child::start(kind.name, top.path());
            writer.next().expect(kind.name);
            // The second write shows how long one takes, so that the kill can land anywhere in one.
            let began = Instant::now();
            let second = writer.next().expect(kind.name);
            std::thread::sleep(began.elapsed().mul_f64(fraction));
            let finished: i64 = writer.kill().pop().unwrap_or(second).parse().unwrap();

            let found = kind.read(top.path())?;
            assert!([finished, finished + 1].contains(&found), "{}: {found}", kind.name);
            cut_short += usize::from(!leftovers(top.path()).is_empty());

            // No lock or half-written file is in the way of doing it again.
            kind.write(top.path(), finished + 1)?;
            assert_eq!(kind.read(top.path())?, finished + 1, "{}", kind.name);
            if kind.name == "saved" {
                assert_eq!(contents(&top.path().join("out")).len(), 2);
            }
        }
        println!("{}: {cut_short} of {} kills left a hidden file", kind.name, rounds(3));
    }
    Ok(())
}
