//! The README and the manual: their links lead somewhere, and their code is compiled.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use std::fs;
use std::path::Path;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

#[derive(Default)]
struct Page {
    links: Vec<String>,
    anchors: Vec<String>,
    /// The name of each link into the repository, which is empty if the link is written in place.
    names: Vec<String>,
    has_rust: bool,
}

impl Page {
    fn read(path: &Path) -> Self {
        let text = fs::read_to_string(path).unwrap();
        let (mut page, mut heading) = (Self::default(), String::new());
        for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { dest_url, id, .. } | Tag::Image { dest_url, id, .. }) => {
                    if !dest_url.starts_with('#') && !dest_url.contains("://") {
                        page.names.push(id.into_string());
                    }
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                    page.has_rust |= language.starts_with("rust");
                }
                Event::Start(Tag::Heading { .. }) => heading.clear(),
                Event::Text(words) | Event::Code(words) => heading += &words,
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&heading)),
                _ => {}
            }
        }
        page
    }
}

/// The name that Markdown viewers give to a heading.
fn anchor(heading: &str) -> String {
    let dropped = |letter: char| !letter.is_alphanumeric() && !"-_ ".contains(letter);
    heading.to_lowercase().replace(dropped, "").replace(' ', "-")
}

/// Every page, by its path from the root of the repository.
fn pages() -> Vec<String> {
    let (mut pages, mut folders) = (vec!["README.md".to_owned()], vec!["docs".to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(Path::new(ROOT).join(&folder)).unwrap() {
            let entry = entry.unwrap();
            let name = format!("{folder}/{}", entry.file_name().display());
            if entry.path().is_dir() {
                folders.push(name);
            } else if name.ends_with(".md") {
                pages.push(name);
            }
        }
    }
    pages
}

#[test]
fn relative_links_resolve() {
    let mut broken = Vec::new();
    for name in pages() {
        let path = Path::new(ROOT).join(&name);
        for link in Page::read(&path).links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor = || Page::read(&target).anchors.iter().any(|found| found == anchor);
            if !(target.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{name}: {link}"));
            }
        }
    }
    assert!(broken.is_empty(), "these links lead nowhere: {broken:#?}");
}

#[test]
fn pages_with_rust_are_doctests() {
    let listed = include_str!("../manual.rs");
    let mut missing = pages();
    missing.retain(|name| {
        Page::read(&Path::new(ROOT).join(name)).has_rust && !listed.contains(&format!("\"{name}\""))
    });
    assert!(missing.is_empty(), "add these pages to tests/manual.rs: {missing:#?}");
}

/// A path to a Markdown file leads nowhere in rustdoc, so `links.md` gives each link another place.
#[test]
fn links_of_the_guide_have_a_place_in_rustdoc() {
    let folder = Path::new(ROOT).join("patchframe/src/guide");
    let places = fs::read_to_string(folder.join("links.md")).unwrap();
    let mut missing = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|suffix| suffix == "md") {
            let mut names = Page::read(&path).names;
            names.retain(|name| !places.contains(&format!("[{name}]: crate::")));
            missing.extend(names.iter().map(|name| format!("{}: [{name}]", path.display())));
        }
    }
    assert!(missing.is_empty(), "name these links, and add them to links.md: {missing:#?}");
}
