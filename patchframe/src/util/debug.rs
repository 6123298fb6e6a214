//! Standard traits for generic types, where a derive would ask too much of the parameters.

/// Implements `Debug` for a type whose contents would tell a reader nothing.
macro_rules! opaque_debug {
    ($name:ident $(<$($parameter:ident $(: $bound:path)?),*>)?) => {
        impl$(<$($parameter $(: $bound)?),*>)? std::fmt::Debug for $name$(<$($parameter),*>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

/// Implements `Clone` and `Debug` for a row, wherever the types of its fields do.
macro_rules! clone_and_debug {
    ($name:ident<$($parameter:ident: $bound:path),*> { $($field:ident: $ty:ty),* }) => {
        impl<$($parameter: $bound),*> Clone for $name<$($parameter),*>
        where
            $($ty: Clone),*
        {
            fn clone(&self) -> Self {
                Self { $($field: self.$field.clone()),* }
            }
        }

        impl<$($parameter: $bound),*> std::fmt::Debug for $name<$($parameter),*>
        where
            $($ty: std::fmt::Debug),*
        {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name))$(.field(stringify!($field), &self.$field))*.finish()
            }
        }
    };
}
pub(crate) use {clone_and_debug, opaque_debug};
