//! The requests that change what the store on loopback holds.

use super::server::{Answer, Request, stored};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// The parts of each unfinished upload, by their numbers or Azure's names.
#[derive(Default)]
pub struct Uploads {
    pub open: BTreeMap<String, BTreeMap<String, Vec<u8>>>,
    begun: usize,
}

fn each<'a>(tag: &str, body: &'a [u8]) -> Vec<&'a str> {
    let text = str::from_utf8(body).unwrap();
    text.split(&format!("<{tag}>")).skip(1).map(|rest| rest.split('<').next().unwrap()).collect()
}

fn said(text: impl Into<Vec<u8>>) -> Answer {
    (200, "ETag: \"0\"\r\n".into(), text.into())
}

fn put(file: &Path, bytes: &[u8]) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, bytes).unwrap();
}

impl Uploads {
    pub fn answer(
        &mut self,
        request: &Request,
        query: &BTreeMap<&str, String>,
        file: &Path,
    ) -> Answer {
        let Request { method, headers, body, .. } = request;
        let upload = query.get("uploadId").cloned().unwrap_or_else(|| file.display().to_string());
        let part = query.get("partNumber").or(query.get("blockid"));
        match (&**method, query.get("comp").map(|it| &**it)) {
            ("PUT", _) if part.is_some() => {
                self.open.entry(upload).or_default().insert(part.unwrap().clone(), body.clone());
            }
            ("POST", None) if query.contains_key("uploads") => {
                self.begun += 1;
                self.open.insert(self.begun.to_string(), BTreeMap::new());
                return said(format!("<Result><UploadId>{}</UploadId></Result>", self.begun));
            }
            ("POST", None) if query.contains_key("delete") => {
                each("Key", body).iter().for_each(|key| _ = fs::remove_file(file.join(key)));
                return said("<DeleteResult><Deleted><Key>a</Key></Deleted></DeleteResult>");
            }
            ("POST", None) | ("PUT", Some("blocklist")) => {
                let parts = self.open.remove(&upload).unwrap();
                let names = [each("PartNumber", body), each("Uncommitted", body)].concat();
                put(file, &Vec::from_iter(names.iter().map(|name| &*parts[*name])).concat());
                return said("<Result><ETag>0</ETag></Result>");
            }
            ("DELETE", None) if query.contains_key("uploadId") => _ = self.open.remove(&upload),
            ("DELETE", None) => _ = fs::remove_file(file),
            ("PUT", None) if !request.target.starts_with("/latest/") => {
                let expected =
                    headers.get("if-match").or(headers.get("x-goog-if-generation-match"));
                let expected = expected.map(|it| it.trim_matches('"').parse::<u64>().unwrap());
                let expected = expected.or(headers.contains_key("if-none-match").then_some(0));
                if expected.is_some_and(|it| it != stored(file).map_or(0, |now| now.1)) {
                    return (412, String::new(), Vec::new());
                }
                put(file, body);
            }
            _ => return (400, String::new(), Vec::new()),
        }
        said("")
    }
}
