//! Names for the columns and the kernels of a run. DataFusion takes two of one name to be the same.

use hashbrown::HashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// Never gives a name twice.
#[derive(Clone, Default)]
pub struct Names(Rc<RefCell<HashMap<String, usize>>>);

impl Names {
    /// `hint`, and from its second use on `hint#2` and so forth.
    pub fn fresh(&self, mut hint: &str) -> String {
        while let Some(stem) = hint.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix('#')
        {
            hint = stem;
        }
        let mut uses = self.0.borrow_mut();
        let count = uses.entry_ref(hint).or_insert(0);
        *count += 1;
        if *count == 1 { hint.into() } else { format!("{hint}#{count}") }
    }
}
