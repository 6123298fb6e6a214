//! Several files as one input: each follows a mark and a line with its name.

const MARK: &[u8] = b"\n--8<-- ";

/// A name and its bytes.
pub type Part = (String, Vec<u8>);

pub fn join(parts: &[Part]) -> Vec<u8> {
    parts.iter().flat_map(|(name, bytes)| [MARK, name.as_bytes(), b"\n", bytes].concat()).collect()
}

pub fn split(input: &[u8]) -> Vec<Part> {
    let starts = (0..input.len()).filter(|&at| input[at..].starts_with(MARK));
    let edges: Vec<_> = starts.chain([input.len()]).collect();
    let part = |edges: &[usize]| {
        let whole = &input[edges[0] + MARK.len()..edges[1]];
        let (name, rest) = whole.split_at(whole.iter().position(|&byte| byte == b'\n')?);
        Some((String::from_utf8_lossy(name).into(), rest[1..].into()))
    };
    edges.windows(2).filter_map(part).collect()
}
