//! The `'` that keeps a spreadsheet from running text as a formula, put on so that it comes off.
//!
//! Text that already looks marked gets one more mark, so no two texts are written alike. A cell in
//! single quotes, such as `'-'`, is common in other programs' files, so it is never a marked one.

fn runs(text: &str) -> bool {
    let starts =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    starts && !text.parse::<f64>().is_ok_and(f64::is_finite)
}

/// If `text` would run without its leading `'`s: how many it has, and whether it ends in one too.
fn apostrophes(text: &str) -> Option<(usize, bool)> {
    let rest = text.trim_start_matches('\'');
    runs(rest).then(|| (text.len() - rest.len(), rest.ends_with('\'')))
}

/// What is written before `text`.
pub fn mark_for(text: &str) -> &'static str {
    match apostrophes(text) {
        None | Some((1, true)) => "",
        Some((0, true)) => "''",
        Some(_) => "'",
    }
}

/// The text that `cell` was written for.
pub fn unmarked(cell: &str) -> &str {
    match cell.starts_with('\'').then(|| apostrophes(cell)).flatten() {
        None | Some((1, true)) => cell,
        Some((2, true)) => &cell[2..],
        Some(_) => &cell[1..],
    }
}
