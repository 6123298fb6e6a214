#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| patchframe_fuzz::shapes(bytes));
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    patchframe_fuzz::mutate_parts(data, size, most, seed)
});
