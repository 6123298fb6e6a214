//! A store on loopback that serves a folder as S3, GCS, Azure and a web server do.

use super::uploads::Uploads;
use patchframe::cloud::{Connection, DiskCache};
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use std::{fs, thread};
use tempfile::TempDir;

const PAGE: usize = 3;
const DATE: &str = "Mon, 01 Jan 2024 00:00:00 GMT";
pub const KEY_ID: &str = "hush-key-id";

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    Status(u16),
    NoBucket,
    OtherRegion,
    /// Answers 503, and asks for a pause in these words.
    Busy(&'static str),
    Redirect(&'static str),
    /// Does what was asked, and closes the connection without a word.
    Hang,
    /// Closes it halfway through the answer.
    Cut,
    /// Stops halfway, and keeps it open.
    Stall,
    IgnoreRange,
    /// Also gives no length and no version, as for a page that a program writes.
    Streamed,
    /// Has real folders, as Azure's hierarchical namespace does.
    Hierarchy,
    /// Gives no ETag, and heeds no condition.
    NoEtag,
}

pub type Answer = (u16, String, Vec<u8>);

pub struct Request {
    pub method: String,
    /// With its query, as sent.
    pub target: String,
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

type Faults = Box<dyn FnMut(&Request) -> Option<Fault> + Send>;

#[derive(Default)]
pub struct State {
    pub faults: Option<Faults>,
    pub delay: Duration,
    pub requests: usize,
    pub bytes: usize,
    pub most_at_once: usize,
    at_once: usize,
    pub uploads: Uploads,
}

pub struct Server {
    folder: TempDir,
    port: u16,
    state: Arc<Mutex<State>>,
}

impl Server {
    /// Its bucket is installed for every scheme, so no client looks elsewhere for it or for keys.
    pub fn start() -> Self {
        let (listener, folder) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), TempDir::new().unwrap());
        let server =
            Self { folder, port: listener.local_addr().unwrap().port(), state: Arc::default() };
        let (root, state) = (server.path(""), Arc::clone(&server.state));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (root, state) = (root.clone(), Arc::clone(&state));
                thread::spawn(move || serve(&stream, &root, &state));
            }
        });
        server.connect("s3", |it| it);
        server.connect("http", |it| it);
        server
    }

    /// Installs new settings, with an empty cache.
    pub fn connect(&self, scheme: &str, change: impl FnOnce(Connection) -> Connection) {
        let endpoint = self.endpoint();
        let account = r#"{"disable_oauth": true, "client_email": "", "private_key": "", "private_key_id": ""}"#;
        let options = match scheme {
            "s3" => vec![
                ("endpoint", &*endpoint),
                ("access_key_id", KEY_ID),
                ("secret_access_key", "hush"),
            ],
            "gs" => vec![
                ("base_url", &*endpoint),
                ("service_account_key", account),
                ("skip_signature", "true"),
            ],
            "az" => {
                vec![("endpoint", &*endpoint), ("account_name", "me"), ("access_key", "aHVzaA==")]
            }
            _ => vec![],
        };
        let origin = if scheme == "http" { endpoint.clone() } else { self.at(scheme, "") };
        let cache = DiskCache::new(std::env::temp_dir(), 256 << 20).unwrap();
        let plain = Connection::to(origin).cache(&cache);
        change(options.into_iter().fold(plain, |it, (name, value)| it.option(name, value)))
            .install()
            .unwrap();
    }

    pub fn endpoint(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn at(&self, scheme: &str, key: &str) -> String {
        match scheme {
            "http" => format!("http://127.0.0.1:{}/web/{key}", self.port),
            _ => format!("{scheme}://bucket-{}/{key}", self.port),
        }
    }

    pub fn url(&self, key: &str) -> String {
        self.at("s3", key)
    }

    pub fn path(&self, key: &str) -> PathBuf {
        self.folder.path().join(key)
    }

    pub fn put(&self, key: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(key).parent().unwrap()).unwrap();
        patchframe::formats::write_atomically(self.path(key), |out| {
            Ok(out.write_all(bytes.as_ref())?)
        })
        .unwrap();
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn fail(&self, faults: impl FnMut(&Request) -> Option<Fault> + Send + 'static) {
        self.state().faults = Some(Box::new(faults));
    }

    /// The requests answered and the bytes sent since the last call.
    pub fn traffic(&self) -> (usize, usize) {
        let state = &mut *self.state();
        (std::mem::take(&mut state.requests), std::mem::take(&mut state.bytes))
    }
}

fn serve(mut stream: &TcpStream, root: &Path, state: &Mutex<State>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut input = BufReader::new(stream);
    while let Some(first) = input.by_ref().lines().next().transpose()? {
        let header =
            |line: String| line.split_once(": ").map(|(a, b)| (a.to_lowercase(), b.to_owned()));
        let headers: BTreeMap<_, _> =
            input.by_ref().lines().map_while(Result::ok).map_while(header).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |it| it.parse().unwrap())];
        input.read_exact(&mut body)?;
        let [method, target] = [0, 1].map(|at| first.split(' ').nth(at).unwrap().to_owned());
        let request = Request { method, target, headers, body };
        let (fault, delay) = {
            let state = &mut *state.lock().unwrap();
            state.at_once += 1;
            state.most_at_once = state.most_at_once.max(state.at_once);
            (state.faults.as_mut().and_then(|faults| faults(&request)), state.delay)
        };
        thread::sleep(delay);
        let (status, headers, body) =
            answer(&request, root, fault, &mut state.lock().unwrap().uploads);
        let sent = match fault {
            _ if first.starts_with("HEAD") => 0,
            Some(Fault::Cut | Fault::Stall) => body.len() / 2,
            _ => body.len(),
        };
        {
            let state = &mut *state.lock().unwrap();
            (state.at_once, state.requests, state.bytes) =
                (state.at_once - 1, state.requests + 1, state.bytes + sent);
        }
        if fault == Some(Fault::Hang) {
            break;
        }
        let head = match fault {
            Some(Fault::Streamed) => format!("HTTP/1.1 {status} -\r\nConnection: close\r\n\r\n"),
            _ => format!("HTTP/1.1 {status} -\r\nContent-Length: {}\r\n{headers}\r\n", body.len()),
        };
        stream.write_all(&[head.as_bytes(), &body[..sent]].concat())?;
        if matches!(fault, Some(Fault::Cut | Fault::Streamed)) {
            break;
        }
    }
    Ok(())
}

/// A file's bytes, and a number for its version.
pub fn stored(file: &Path) -> Option<(Vec<u8>, u64)> {
    let (about, bytes, mut hasher) =
        (file.metadata().ok()?, fs::read(file).ok()?, DefaultHasher::new());
    let ends = (&bytes[..bytes.len().min(256)], &bytes[bytes.len().saturating_sub(2048)..]);
    (about.modified().unwrap(), bytes.len(), ends).hash(&mut hasher);
    Some((bytes, hasher.finish()))
}

fn answer(request: &Request, root: &Path, fault: Option<Fault>, uploads: &mut Uploads) -> Answer {
    // Real stores quote the request's credentials in their refusals.
    let refusal = |status, code| {
        let text =
            format!("<Error><Code>{code}</Code>{} {:?}</Error>", request.target, request.headers);
        (status, String::new(), text.into_bytes())
    };
    match fault {
        Some(Fault::Status(status)) => return refusal(status, "NotToday"),
        Some(Fault::NoBucket) => return refusal(404, "NoSuchBucket"),
        Some(Fault::Busy(pause)) => {
            return (503, format!("Retry-After: {pause}\r\nDate: {DATE}\r\n"), Vec::new());
        }
        Some(Fault::Redirect(url)) => return (302, format!("Location: {url}\r\n"), Vec::new()),
        Some(Fault::OtherRegion) => {
            return (301, "x-amz-bucket-region: eu-west-3\r\n".into(), Vec::new());
        }
        _ => {}
    }
    let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
    let pairs = query.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    let query: BTreeMap<_, _> =
        pairs.map(|(name, it)| (name, decoded(&it.replace('+', " ")))).collect();
    let key = decoded(path.get(1..).and_then(|it| it.split_once('/')).map_or("", |(_, key)| key));
    let file = root.join(key);
    if !["GET", "HEAD"].contains(&&*request.method) {
        return uploads.answer(request, &query, &file);
    }
    if query.contains_key("list-type") || query.contains_key("comp") {
        return (200, String::new(), listing(root, &query).into_bytes());
    }
    let mut headers = format!("Last-Modified: {DATE}\r\n");
    let (bytes, version) = match stored(&file) {
        None if fault == Some(Fault::Hierarchy) && file.is_dir() => {
            headers += "x-ms-resource-type: directory\r\n";
            (Vec::new(), 1)
        }
        None => return refusal(404, "NoSuchKey"),
        Some(found) => found,
    };
    let etag = format!("\"{version}\"");
    if fault != Some(Fault::NoEtag) {
        if request.headers.get("if-match").is_some_and(|expected| *expected != etag) {
            return refusal(412, "PreconditionFailed");
        }
        headers += &format!("ETag: {etag}\r\nx-goog-generation: {version}\r\n");
    }
    let has_ranges = !matches!(fault, Some(Fault::IgnoreRange | Fault::Streamed));
    let range = request.headers.get("range").filter(|_| has_ranges);
    let Some((first, last)) = range.and_then(|it| it["bytes=".len()..].split_once('-')) else {
        return (200, headers, bytes);
    };
    let (first, len): (usize, _) = (first.parse().unwrap(), bytes.len());
    if first >= len {
        return refusal(416, "InvalidRange");
    }
    let last = last.parse::<usize>().unwrap().min(len - 1);
    (
        206,
        headers + &format!("Content-Range: bytes {first}-{last}/{len}\r\n"),
        bytes[first..=last].into(),
    )
}

fn listing(root: &Path, query: &BTreeMap<&str, String>) -> String {
    let (prefix, mut keys) = (query.get("prefix").map_or("", |it| it), BTreeSet::new());
    let mut pending = vec![prefix.to_owned()];
    while let Some(folder) = pending.pop() {
        for entry in root.join(&folder).read_dir().into_iter().flatten().flatten() {
            let key = format!("{folder}{}", entry.file_name().to_str().unwrap());
            match (entry.path().is_dir(), query.contains_key("delimiter")) {
                (true, false) => pending.push(key + "/"),
                (true, true) => _ = keys.insert(key + "/"),
                (false, _) => _ = keys.insert(key),
            }
        }
    }
    let after = query.get("continuation-token").or(query.get("marker"));
    let page: Vec<_> = keys.iter().filter(|&key| Some(key) > after).take(PAGE).collect();
    let is_azure = query.contains_key("comp");
    let entry = |key: &&String| match (is_azure, key.ends_with('/')) {
        (false, true) => format!("<CommonPrefixes><Prefix>{key}</Prefix></CommonPrefixes>"),
        (false, false) => format!(
            "<Contents><Key>{key}</Key><Size>1</Size><LastModified>2024-01-01T00:00:00Z</LastModified></Contents>"
        ),
        (true, true) => format!("<BlobPrefix><Name>{key}</Name></BlobPrefix>"),
        (true, false) => format!(
            "<Blob><Name>{key}</Name><Properties><Last-Modified>{DATE}</Last-Modified><Content-Length>1</Content-Length><Content-Type>a/b</Content-Type></Properties></Blob>"
        ),
    };
    let mut entries: Vec<_> = page.iter().map(entry).collect();
    entries.sort();
    let (entries, more) =
        (entries.concat(), page.last().filter(|&&last| Some(last) != keys.last()));
    let next = |tag: &str| more.map(|key| format!("<{tag}>{key}</{tag}>")).unwrap_or_default();
    match is_azure {
        true => format!(
            "<EnumerationResults><Blobs>{entries}</Blobs>{}</EnumerationResults>",
            next("NextMarker")
        ),
        false => format!(
            "<ListBucketResult>{entries}{}</ListBucketResult>",
            next("NextContinuationToken")
        ),
    }
}

fn decoded(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = parts.next().unwrap().as_bytes().to_vec();
    for part in parts {
        bytes.push(u8::from_str_radix(&part[..2], 16).unwrap());
        bytes.extend(part[2..].bytes());
    }
    String::from_utf8(bytes).unwrap()
}
