//! SEG-Y's textual headers, which are in EBCDIC or ASCII.

/// The printable ASCII characters of EBCDIC, in runs that each begin at a code.
const EBCDIC: [(u8, &str); 13] = [
    (0x4b, ".<(+|&"),
    (0x5a, "!$*);^-/"),
    (0x6b, ",%_>?"),
    (0x79, "`:#@'=\""),
    (0x81, "abcdefghi"),
    (0x91, "jklmnopqr"),
    (0xa1, "~stuvwxyz"),
    (0xba, "[]"),
    (0xc0, "{ABCDEFGHI"),
    (0xd0, "}JKLMNOPQR"),
    (0xe0, "\\"),
    (0xe2, "STUVWXYZ"),
    (0xf0, "0123456789"),
];
const EBCDIC_SPACE: u8 = 0x40;

/// Lines of 80 columns, with a space for whatever cannot be printed.
pub fn decode(bytes: &[u8]) -> String {
    let mut table: [u8; 256] = std::array::from_fn(|code| code as u8);
    let signs = bytes.iter().filter(|&&byte| byte == EBCDIC_SPACE || !byte.is_ascii()).count();
    if 2 * signs > bytes.iter().filter(|&&byte| byte != 0).count() {
        table.fill(b' ');
        for (first, run) in EBCDIC {
            table[first.into()..][..run.len()].copy_from_slice(run.as_bytes());
        }
    }
    let letter = |&code: &u8| Some(table[usize::from(code)]).filter(u8::is_ascii_graphic);
    let line = |line: &[u8]| {
        let line: String = line.iter().map(|code| letter(code).map_or(' ', char::from)).collect();
        line.trim_end().to_owned()
    };
    bytes.chunks(80).map(line).collect::<Vec<_>>().join("\n").trim_end().into()
}
