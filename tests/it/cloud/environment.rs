//! Credentials as each service's own tools keep them. Each case is a process of its own.

use super::*;
use crate::writes::child::{self, Child};
use std::os::unix::fs::PermissionsExt;

/// In the child, reads the URL and says how that went.
fn is_child() -> bool {
    let Some((url, _)) = child::role() else { return false };
    let read = Grids::open(url).and_then(|cell| cell.load());
    child::tell(read.map_or_else(|error| error.to_string(), |_| "read".into()));
    true
}

/// A store that lets in only a request that holds all these words.
fn guarded(words: &'static [&str]) -> Server {
    let server = Server::start();
    server.put("a.npy", npy_bytes(grid(0, 1)));
    server.fail(move |request| {
        let text = format!("{} {:?}", request.target, request.headers);
        (!words.iter().all(|word| text.contains(word))).then_some(Fault::Status(403))
    });
    server
}

/// Every source of credentials is `server`, which has none. So is the proxy for any other host.
fn outcome(server: &Server, scheme: &str, variables: &[(&str, &str)]) -> String {
    let (endpoint, home) = (server.endpoint(), server.path("home"));
    let (host, path) = (&endpoint["http://".len()..], format!("{}:/usr/bin:/bin", home.display()));
    let mut all =
        vec![("HOME", home.to_str().unwrap()), ("PATH", &path), ("NO_PROXY", "127.0.0.1")];
    all.extend(
        ["AWS_METADATA_ENDPOINT", "IDENTITY_ENDPOINT", "ALL_PROXY"].map(|it| (it, &*endpoint)),
    );
    all.extend(["GCE_METADATA_HOST", "GCE_METADATA_IP"].map(|name| (name, host)));
    all.extend(variables);
    let said = Child::with_only(&all, &server.at(scheme, "a.npy"), &home).finish().concat();
    assert!(!said.contains("hush"), "{said}");
    said
}

#[track_caller]
fn assert_says(said: String, words: &[&str]) {
    assert!(words.iter().all(|word| said.contains(word)), "{said}");
}

#[test]
fn an_aws_profile_gives_keys_a_region_and_an_endpoint() {
    if is_child() {
        return;
    }
    let server = guarded(&["Credential=hush-id/", "/eu-west-3/", "hush-token"]);
    let place = format!("region = eu-west-3\ns3 =\n  endpoint_url = {}\n", server.endpoint());
    let keys =
        "aws_access_key_id=hush-id\naws_secret_access_key = hush\naws_session_token = hush-token";
    let profiles = [
        ("default", ""),
        ("profile lab", "# A note\noutput = json"),
        ("profile helper", "credential_process = cat \"$HOME/keys.json\""),
        ("profile sso", "sso_session = work"),
        ("profile broken", "credential_process = echo hush; false"),
        ("profile other", "aws_access_key_id = wrong\naws_secret_access_key = hush"),
    ];
    let config = profiles.map(|(title, more)| format!("[{title}]\n{place}{more}\n"));
    server.put("home/.aws/config", config.concat());
    server.put("home/.aws/credentials", format!("[default]\n{keys}\n\n[lab]\r\n{keys}\r\n"));
    let printed = r#"{"Version": 1, "AccessKeyId": "hush-id", "SecretAccessKey": "hush",
        "SessionToken": "hush-token", "Expiration": "2020-01-01T00:00:00Z"}"#;
    server.put("home/keys.json", printed);
    let command = "[ \"$*\" = 'configure export-credentials --profile sso' ] && cat ~/keys.json";
    server.put("home/aws", format!("#!/bin/sh\n{command}\n"));
    std::fs::set_permissions(server.path("home/aws"), PermissionsExt::from_mode(0o700)).unwrap();

    let with = |profile| outcome(&server, "s3", &[("AWS_PROFILE", profile)]);
    for profile in ["", "lab", "helper", "sso"] {
        assert_eq!(with(profile), "read", "{profile}");
    }
    assert_says(with("broken"), &["403", "`credential_process` of `broken`"]);
    assert_says(with("other"), &["403", "AWS_SKIP_SIGNATURE"]);
    assert_says(with("missing"), &["no AWS profile `missing`"]);
    let own = [
        ("AWS_PROFILE", "other"),
        ("AWS_ACCESS_KEY_ID", "hush-id"),
        ("AWS_SECRET_ACCESS_KEY", "hush"),
        ("AWS_SESSION_TOKEN", "hush-token"),
    ];
    assert_eq!(outcome(&server, "s3", &own), "read");
}

#[test]
fn azures_own_variables_are_read() {
    if is_child() {
        return;
    }
    let server = guarded(&["SharedKey me:"]);
    let endpoint = server.endpoint();
    let text = format!("AccountName=me;AccountKey=aHVzaA==;BlobEndpoint={endpoint}/;");
    assert_eq!(outcome(&server, "az", &[("AZURE_STORAGE_CONNECTION_STRING", &text)]), "read");
    let apart = [
        ("AZURE_STORAGE_SERVICE_ENDPOINT", &*endpoint),
        ("AZURE_STORAGE_KEY", "aHVzaA=="),
        ("AZURE_STORAGE_ACCOUNT", "me"),
    ];
    assert_eq!(outcome(&server, "az", &apart), "read");
    assert_says(outcome(&server, "az", &apart[..2]), &["set AZURE_STORAGE_ACCOUNT"]);

    let server = guarded(&["sig=hush"]);
    let text = format!("BlobEndpoint={};SharedAccessSignature=sv=1&sig=hush", server.endpoint());
    assert_eq!(outcome(&server, "az", &[("AZURE_STORAGE_CONNECTION_STRING", &text)]), "read");
}

#[test]
fn a_public_bucket_needs_no_credentials_and_a_private_one_names_them() {
    if is_child() {
        return;
    }
    let (public, private) = (guarded(&[]), guarded(&["authorization"]));
    let cases = [
        ("s3", "AWS_ENDPOINT_URL", "AWS_PROFILE"),
        ("gs", "GOOGLE_BASE_URL", "GOOGLE_APPLICATION_CREDENTIALS"),
        ("az", "AZURE_STORAGE_ENDPOINT", "AZURE_STORAGE_KEY"),
    ];
    for (scheme, endpoint, cure) in cases {
        let from = |server: &Server| {
            let account = ("AZURE_STORAGE_ACCOUNT_NAME", "me");
            outcome(server, scheme, &[(endpoint, &server.endpoint()), account])
        };
        assert_eq!(from(&public), "read", "{scheme}");
        assert_says(from(&private), &["403", "no credentials were found", cure]);
    }
}

#[test]
fn a_token_in_the_environment_is_for_its_own_server() {
    if is_child() {
        return;
    }
    let server = guarded(&["Bearer hush=="]);
    let with = |tokens: &str| outcome(&server, "http", &[("PATCHFRAME_TOKENS", tokens)]);
    assert_eq!(with(&format!("http://127.0.0.1=no {}/=hush==", server.endpoint())), "read");
    assert_says(with("http://127.0.0.1=hush=="), &["403", "PATCHFRAME_TOKENS"]);
    assert_says(with("hush=="), &["URL=TOKEN"]);
}
