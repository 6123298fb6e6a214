//! Tables in Excel workbooks.

use crate::support::fails;
use patchframe::prelude::*;
use patchframe::store::TableFile;
use patchframe::{Date, ErrorKind};
use std::io::Write;
use std::time::Duration;
use tempfile::NamedTempFile;

/// Cells are parted by `|`. One that begins with `'` is text, `@` a date, `~` a time and `=` a formula.
fn workbook(sheets: &[(&str, &[&str])]) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(".XLSX").unwrap();
    let mut zip = zip::ZipWriter::new(file.as_file());
    let mut add = |name: &str, xml: &str| {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    };
    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let (mut listed, mut links) = (String::new(), String::new());
    for (number, (name, rows)) in sheets.iter().enumerate() {
        listed += &format!(r#"<sheet name="{name}" sheetId="{number}" r:id="r{number}"/>"#);
        links += &format!(
            r#"<Relationship Id="r{number}" Type="{kind}/worksheet" Target="worksheets/{number}.xml"/>"#
        );
        let mut xml = String::new();
        for (row, cells) in (1..).zip(*rows) {
            xml += &format!(r#"<row r="{row}">"#);
            for (column, cell) in ('A'..).zip(cells.split('|')).filter(|it| !it.1.is_empty()) {
                let content = match cell.split_at(1) {
                    ("'", text) => format!(r#" t="inlineStr"><is><t>{text}</t></is>"#),
                    ("@", days) => format!(r#" s="1"><v>{days}</v>"#),
                    ("~", days) => format!(r#" s="2"><v>{days}</v>"#),
                    ("=", formula) => format!("><f>{formula}</f>"),
                    _ => format!("><v>{cell}</v>"),
                };
                xml += &format!(r#"<c r="{column}{row}"{content}</c>"#);
            }
            xml += "</row>";
        }
        add(
            &format!("xl/worksheets/{number}.xml"),
            &format!("<worksheet><sheetData>{xml}</sheetData></worksheet>"),
        );
    }
    let top =
        format!(r#"<Relationship Id="r" Type="{kind}/officeDocument" Target="xl/workbook.xml"/>"#);
    add("_rels/.rels", &format!("<Relationships>{top}</Relationships>"));
    add(
        "xl/workbook.xml",
        &format!(r#"<workbook xmlns:r="{kind}"><sheets>{listed}</sheets></workbook>"#),
    );
    add("xl/_rels/workbook.xml.rels", &format!("<Relationships>{links}</Relationships>"));
    let formats = r#"<xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="21"/>"#;
    add("xl/styles.xml", &format!("<styleSheet><cellXfs>{formats}</cellXfs></styleSheet>"));
    zip.finish().unwrap();
    file
}

#[derive(Schema, Debug, PartialEq)]
struct Label {
    id: String,
    gain: Option<f64>,
}

#[test]
fn a_sheet_is_read_as_people_lay_it_out() -> Result {
    #[derive(Schema, Debug, PartialEq)]
    struct Call {
        id: String,
        day: Date,
        start: Duration,
        gain: Option<f64>,
    }
    let calls = [
        "'Survey, 2024",
        "",
        "|'ID|'Day|'Start|'Gain",
        "|'007|@45352|~0.03125|1.234",
        "",
        r#"|'=a, "b"|'2024-03-02|~0"#,
    ];
    let file = workbook(&[("Notes", &["'Ask before use"]), ("Calls", &calls), ("Empty", &[])]);
    let expected = [
        Call {
            id: "007".into(),
            day: "2024-03-01".parse()?,
            start: Duration::from_secs(2700),
            gain: Some(1.234),
        },
        Call {
            id: r#"=a, "b""#.into(),
            day: "2024-03-02".parse()?,
            start: Duration::ZERO,
            gain: None,
        },
    ];
    for table in
        [Call::read_table(&file)?, Call::read_csv(&file)?, Call::scan_table(&file)?.collect()?]
    {
        assert_eq!(table.rows()?.collect::<Result<Vec<_>>>()?, expected);
    }
    fails(Erased::read_table(&file), ErrorKind::InvalidArgument, &["Notes", "Calls", "`sheet`"]);
    assert_eq!(Erased::read_table(TableFile::new(&file).sheet("calls"))?.len(), 2);
    fails(
        Erased::read_table(TableFile::new(&file).sheet("x")),
        ErrorKind::InvalidArgument,
        &["\"x\"", "Calls"],
    );
    Ok(())
}

#[test]
fn what_is_wrong_or_in_doubt_is_named() -> Result {
    let read = |rows: &[&str]| Label::read_table(workbook(&[("One", rows)]).path());
    fails(
        read(&["'id|'gain", "'a|=1+1"]),
        ErrorKind::Format,
        &[".XLSX", "One", "line 2", "formula"],
    );
    fails(
        read(&["'id|'gain", "'a|1", "'b|2", "'Total|3"]),
        ErrorKind::Format,
        &["line 4", "totals"],
    );
    fails(read(&["'id|'loss", "'a|1"]), ErrorKind::SchemaMismatch, &["One", "gain", "loss"]);
    let rows: &[&str] = &["'id|'gain", "'a|1"];
    let twins = workbook(&[("May", rows), ("June", rows)]);
    fails(Label::read_table(&twins), ErrorKind::InvalidArgument, &["May", "June"]);
    fails(
        Erased::read_table(TableFile::new(&twins).sheet("May"))?.write_table(&twins),
        ErrorKind::Unsupported,
        &["only be read"],
    );

    let bytes = std::fs::read(&twins)?;
    for len in [0, 40, bytes.len() - 30] {
        std::fs::write(&twins, &bytes[..len])?;
        fails(Label::read_table(&twins), ErrorKind::Format, &[".XLSX"]);
    }
    Ok(())
}

#[test]
fn a_decimal_comma_in_text_leaves_true_numbers_as_they_are() -> Result {
    let file = workbook(&[("One", &["'id|'gain", "'a|'1,5", "'b|1.234"])]);
    let labels = Label::read_csv(patchframe::store::Csv::new(&file).decimal_comma(true))?;
    assert_eq!(labels.column(|c| c.gain)?, [Some(1.5), Some(1.234)]);
    Ok(())
}
