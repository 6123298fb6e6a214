//! Mistakes that must not compile, and the messages that they give.
//!
//! Each case holds a `wrong` function and its corrected twin, and the `.stderr` beside it shows
//! that only the first fails. `TRYBUILD=overwrite` writes those files again.

#[rustversion::attr(not(stable(1.95)), ignore = "the compiler's wording differs between releases")]
#[test]
fn mistakes_fail_to_compile_with_these_messages() {
    trybuild::TestCases::new().compile_fail("mistakes/cases/*.rs");
}
