#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| patchframe_fuzz::crs(bytes));
