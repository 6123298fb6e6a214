//! What keeps other crates from implementing this crate's closed traits.

/// Seals traits that only this crate's types, and derived handle structs, implement.
pub trait Sealed {}

/// Seals a trait whose implementors are the user's own types.
pub struct Seal(pub(crate) ());

/// Calls `$m!` once for each supported length of tuple.
macro_rules! for_tuples {
    ($m:ident) => {
        $m!(A 0, B 1);
        $m!(A 0, B 1, C 2);
        $m!(A 0, B 1, C 2, D 3);
        $m!(A 0, B 1, C 2, D 3, E 4);
        $m!(A 0, B 1, C 2, D 3, E 4, F 5);
        $m!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
        $m!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
    };
}
pub(crate) use for_tuples;

macro_rules! seal_tuple {
    ($($t:ident $i:tt),*) => { impl<$($t),*> Sealed for ($($t,)*) {} };
}
for_tuples!(seal_tuple);

/// Nothing implements this. An impl for such types, with a [`Decoy`] as its parameter, makes rustc
/// weigh it against the true impl. If both fail, the parameter stays unknown and adds no errors.
pub trait Never {
    fn decoy(self) -> Decoy;
}

/// See [`Never`].
#[derive(Debug)]
pub enum Decoy {}
