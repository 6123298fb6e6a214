//! HDF5's two checksums.

/// Bob Jenkins's lookup3 hash, which guards headers and orders names.
pub fn lookup3(bytes: &[u8]) -> u32 {
    let mut state = [0xdead_beef_u32.wrapping_add(bytes.len() as u32); 3];
    let mut blocks = bytes.chunks(12).peekable();
    while let Some(block) = blocks.next() {
        let mut padded = [0; 12];
        padded[..block.len()].copy_from_slice(block);
        for (word, bytes) in state.iter_mut().zip(padded.as_chunks().0) {
            *word = word.wrapping_add(u32::from_le_bytes(*bytes));
        }
        if blocks.peek().is_some() {
            for (round, turn) in [4, 6, 8, 16, 19, 4].into_iter().enumerate() {
                let [a, b, c] = [round % 3, (round + 1) % 3, (round + 2) % 3];
                state[a] = state[a].wrapping_sub(state[c]) ^ state[c].rotate_left(turn);
                state[c] = state[c].wrapping_add(state[b]);
            }
        } else {
            for (round, turn) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
                let (to, from) = ((round + 2) % 3, state[(round + 1) % 3]);
                state[to] = (state[to] ^ from).wrapping_sub(from.rotate_left(turn));
            }
        }
    }
    state[2]
}

/// Whether `stored` is the Fletcher-32 checksum of `bytes`.
pub fn fletcher32_matches(bytes: &[u8], stored: [u8; 4]) -> bool {
    const MODULUS: u64 = 0xffff;
    let stored = u32::from_le_bytes(stored);
    let (mut low, mut high) = (0, 0);
    for block in bytes.chunks(1 << 16) {
        let (words, odd) = block.as_chunks();
        for word in words.iter().copied().chain(odd.iter().map(|&byte| [byte, 0])) {
            low += u64::from(u16::from_be_bytes(word));
            high += low;
        }
        (low, high) = (low % MODULUS, high % MODULUS);
    }
    [low, high] == [stored & 0xffff, stored >> 16].map(|half| u64::from(half) % MODULUS)
}
