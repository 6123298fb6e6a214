//! A profile in the files of the AWS command, and the keys that it leads to.

use super::settings::variable;
use crate::error::{Error, Result, ensure, error};
use async_trait::async_trait;
use object_store::CredentialProvider;
use object_store::aws::AwsCredential;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use tokio::sync::Mutex;

/// Other tools rewrite the keys in a file, so it is read again this often.
const REREAD: Duration = Duration::from_secs(60);
/// Keys that expire are renewed this long before, so that they last through a request's retries.
const MARGIN: Duration = Duration::from_secs(300);
/// What only the AWS command can turn into keys.
const ROLES: [&str; 4] = ["role_arn", "sso_session", "sso_start_url", "login_session"];

/// An indented setting is named `parent.name`.
type Section = BTreeMap<String, String>;

#[derive(Clone)]
pub struct Profile {
    name: String,
    settings: Section,
}

fn text_of(variable_name: &str, file: &str) -> Result<String> {
    let usual = || Some(std::env::home_dir()?.join(".aws").join(file));
    let Some(path) = variable(variable_name).map(PathBuf::from).or_else(usual) else {
        return Ok(String::new());
    };
    match std::fs::read(&path) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into()),
        // A container's user often has another's home, which is closed to it.
        Err(_) if !path.is_file() => Ok(String::new()),
        Err(cause) => Err(Error::from(cause).in_file(path)),
    }
}

fn section(text: &str, title: &str) -> Option<Section> {
    let (mut found, mut is_inside, mut parent) = (None, false, None);
    for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        if let Some((heading, _)) = line.trim().strip_prefix('[').and_then(|it| it.split_once(']'))
        {
            let words = heading.split_whitespace().map(|word| word.trim_matches('"'));
            (is_inside, parent) = (words.eq(title.split_whitespace()), None);
            found = found.or_else(|| is_inside.then(Section::new));
        } else if let (true, Some(found), Some((name, value))) =
            (is_inside, &mut found, line.split_once('='))
        {
            let is_indented = name.starts_with([' ', '\t']);
            let (name, value) = (name.trim().to_ascii_lowercase(), value.trim().to_owned());
            match &parent {
                Some(parent) if is_indented => _ = found.insert(format!("{parent}.{name}"), value),
                _ if value.is_empty() => parent = Some(name),
                _ => (parent, _) = (None, found.insert(name, value)),
            }
        }
    }
    found
}

impl Profile {
    pub fn read(name: &str) -> Result<Option<Self>> {
        let config = text_of("AWS_CONFIG_FILE", "config")?;
        let sections = [
            section(&config, "default").filter(|_| name == "default"),
            section(&config, &format!("profile {name}")),
            section(&text_of("AWS_SHARED_CREDENTIALS_FILE", "credentials")?, name),
        ];
        let exists = sections.iter().any(Option::is_some);
        let mut settings: Section = sections.into_iter().flatten().flatten().collect();
        let services = settings.get("services").map(|name| format!("services {name}"));
        settings.extend(services.and_then(|title| section(&config, &title)).unwrap_or_default());
        Ok(exists.then(|| Self { name: name.into(), settings }))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.settings.get(name).map(|value| &**value)
    }

    pub fn endpoint(&self) -> Option<&str> {
        self.get("s3.endpoint_url").or(self.get("endpoint_url"))
    }

    fn has_role(&self) -> bool {
        ROLES.iter().any(|name| self.get(name).is_some())
    }

    pub fn has_keys(&self) -> bool {
        self.has_role()
            || self.get("aws_access_key_id").or(self.get("credential_process")).is_some()
    }

    /// With the time at which to ask again.
    fn keys(&self) -> Result<(AwsCredential, SystemTime)> {
        let name = &self.name;
        if self.has_role() {
            let words = ["configure", "export-credentials", "--profile", name];
            let printed = printed_keys(Command::new("aws").args(words));
            return printed.map_err(|error| error.about(format_args!("`aws {}`", words.join(" "))));
        }
        let own = |name| self.get(name).map(str::to_owned);
        if let Some((key_id, secret_key)) =
            own("aws_access_key_id").zip(own("aws_secret_access_key"))
        {
            let keys = AwsCredential { key_id, secret_key, token: own("aws_session_token") };
            return Ok((keys, SystemTime::now() + REREAD));
        }
        let line = own("credential_process")
            .ok_or_else(|| error!(InvalidArgument, "the AWS profile `{name}` lacks a key"))?;
        let [shell, flag] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
        printed_keys(Command::new(shell).args([flag, &line]))
            .map_err(|error| error.about(format_args!("the `credential_process` of `{name}`")))
    }
}

/// Nothing that the command prints is quoted, since any of it may be secret.
fn printed_keys(command: &mut Command) -> Result<(AwsCredential, SystemTime)> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Printed {
        access_key_id: String,
        secret_access_key: String,
        session_token: Option<String>,
        expiration: Option<String>,
    }
    let output = command.stdin(Stdio::null()).output()?;
    ensure!(output.status.success(), Io, "it failed; run it to see why");
    let printed: Printed =
        serde_json::from_slice(&output.stdout).map_err(|_| error!(Io, "it printed no keys"))?;
    let end = printed.expiration.and_then(|it| chrono::DateTime::parse_from_rfc3339(&it).ok());
    let now = SystemTime::now();
    let life = end.map(|end| SystemTime::from(end).duration_since(now).unwrap_or_default());
    let life = life.map_or(60 * REREAD, |life| life.saturating_sub(MARGIN).max(life / 2));
    let (key_id, secret_key) = (printed.access_key_id, printed.secret_access_key);
    Ok((AwsCredential { key_id, secret_key, token: printed.session_token }, now + life))
}

/// A profile's keys, renewed for as long as the process runs.
pub struct Keys {
    profile: String,
    latest: Mutex<Option<(Arc<AwsCredential>, SystemTime)>>,
}
crate::util::debug::opaque_debug!(Keys);

impl Keys {
    pub fn of(profile: &Profile) -> Self {
        Self { profile: profile.name.clone(), latest: Mutex::default() }
    }
}

#[async_trait]
impl CredentialProvider for Keys {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        /// How soon a failed renewal is tried again. The old keys serve until the store refuses them.
        const AGAIN: Duration = Duration::from_secs(10);
        let mut latest = self.latest.lock().await;
        if let Some((keys, _)) = latest.as_ref().filter(|(_, due)| SystemTime::now() < *due) {
            return Ok(Arc::clone(keys));
        }
        let name = self.profile.clone();
        let read = move || {
            Profile::read(&name)?
                .ok_or_else(|| error!(Io, "the AWS profile `{name}` is gone"))?
                .keys()
        };
        let renewed = match (tokio::task::spawn_blocking(read).await?, latest.take()) {
            (Ok((keys, due)), _) => (Arc::new(keys), due),
            (Err(error), Some((old, _))) => {
                log::warn!("the keys were not renewed: {error}");
                (old, SystemTime::now() + AGAIN)
            }
            (Err(error), None) => {
                let source = error.to_string().into();
                return Err(object_store::Error::Generic { store: "S3", source });
            }
        };
        Ok(Arc::clone(&latest.insert(renewed).0))
    }
}
