//! `object_store`'s options for a store: those that were given, or else the environment's under
//! the names that each service's own tools use.

use super::profile::Profile;
use crate::error::{Result, bail, error};
use std::env;

pub type Options = Vec<(String, String)>;

#[derive(Default)]
pub struct Settings {
    /// What `object_store` finds in the environment itself, for looking at.
    inherited: Options,
    /// A later one overrides an earlier one, and any that is inherited.
    pub options: Options,
    /// One that has keys, and comes before any others.
    pub profile: Option<Profile>,
    /// Whether the metadata service is all that could give keys, and must not be asked.
    pub has_no_keys: bool,
}

pub fn is_on(value: &str) -> bool {
    ["1", "true", "on", "yes", "y"].contains(&&*value.to_ascii_lowercase())
}

pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// What the names of a service's variables begin with.
pub fn prefix(scheme: &str) -> Option<&'static str> {
    let all = [("s3", "AWS"), ("gs", "GOOGLE"), ("az", "AZURE")];
    all.into_iter().find(|it| it.0 == scheme).map(|it| it.1)
}

impl Settings {
    /// With no `given` options, the environment has them.
    pub fn new(scheme: &str, given: &[(String, String)]) -> Result<Self> {
        let mut settings = Self { options: given.to_vec(), ..Self::default() };
        if let Some(prefix) = prefix(scheme).filter(|_| given.is_empty()) {
            let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
            let pair = |name: String| Some((name.to_ascii_lowercase(), variable(&name)?));
            settings.inherited =
                names.filter(|it| it.starts_with(prefix)).filter_map(pair).collect();
            settings.inherited.sort();
        }
        match scheme {
            "s3" => settings.add_aws(given.is_empty())?,
            "az" if given.is_empty() => settings.add_azure()?,
            _ => {}
        }
        // To name an `http://` endpoint is consent to do without TLS.
        if scheme == "http" || settings.endpoints().any(|it| it.starts_with("http://")) {
            settings.options.insert(0, ("allow_http".into(), "true".into()));
        }
        Ok(settings)
    }

    fn all(&self) -> impl DoubleEndedIterator<Item = &(String, String)> {
        self.inherited.iter().chain(&self.options)
    }

    /// The option whose name has one of these endings, since most have several spellings.
    pub fn get(&self, endings: &[&str]) -> Option<&str> {
        let found = self.all().rfind(|(name, _)| endings.iter().any(|it| name.ends_with(it)));
        found.map(|(_, value)| &**value)
    }

    /// Those of the store, and not of a source of credentials.
    fn endpoints(&self) -> impl Iterator<Item = &str> {
        let is_one = |name: &str| {
            (name.contains("endpoint") || name.ends_with("base_url"))
                && !["metadata", "msi", "identity", "sts"].iter().any(|other| name.contains(other))
        };
        self.all().filter(move |(name, _)| is_one(name)).map(|(_, value)| &**value)
    }

    /// What tells this store from another that has a bucket of the same name.
    pub fn whereabouts(&self) -> String {
        Vec::from_iter(self.endpoints().chain(self.get(&["account_name"]))).join(" ")
    }

    fn add(&mut self, name: &str, value: Option<impl Into<String>>) {
        self.options.extend(value.map(|value| (name.to_owned(), value.into())));
    }

    fn add_aws(&mut self, inherits: bool) -> Result {
        let named = self.get(&["aws_profile"]).or(self.get(&["profile"])).map(str::to_owned);
        self.options.retain(|(name, _)| !name.ends_with("profile"));
        if !inherits && named.is_none() {
            return Ok(());
        }
        let has_keys = self.get(&["access_key_id", "web_identity_token_file"]).is_some();
        let profile = Profile::read(named.as_deref().unwrap_or("default"))?;
        if let (None, Some(name), false) = (&profile, named, has_keys) {
            bail!(InvalidArgument, "there is no AWS profile `{name}` in ~/.aws");
        }
        if let Some(profile) = &profile {
            self.add("region", profile.get("region").filter(|_| self.get(&["region"]).is_none()));
            let is_named = self.get(&["endpoint", "endpoint_url", "endpoint_url_s3"]).is_some()
                && self.endpoints().next().is_some();
            self.add("endpoint", profile.endpoint().filter(|_| !is_named));
        }
        self.profile = profile.filter(|profile| !has_keys && profile.has_keys());
        let service = self.get(&["ec2_metadata_service_endpoint"]);
        self.add("metadata_endpoint", service.map(|it| it.trim_end_matches('/').to_owned()));
        self.has_no_keys = !has_keys
            && self.profile.is_none()
            && self.get(&["relative_uri", "full_uri"]).is_none()
            && self.get(&["ec2_metadata_disabled"]).is_some_and(is_on);
        Ok(())
    }

    /// A key goes only with the account that it was given for.
    fn add_azure(&mut self) -> Result {
        let text = variable("AZURE_STORAGE_CONNECTION_STRING").unwrap_or_default();
        let part = |name: &str| {
            let mut pairs = text.split(';').filter_map(|pair| pair.trim().split_once('='));
            pairs.find(|pair| pair.0.eq_ignore_ascii_case(name)).map(|pair| pair.1)
        };
        if part("UseDevelopmentStorage").is_some_and(is_on) {
            self.add("use_emulator", Some("true"));
        }
        let first_label = || part("BlobEndpoint")?.split_once("://")?.1.split(['.', '/']).next();
        let (in_text, apart) =
            (part("AccountName").or_else(first_label), variable("AZURE_STORAGE_ACCOUNT"));
        let Some(account) = self.get(&["account_name"]).or(in_text).or(apart.as_deref()) else {
            let nameless =
                || error!(InvalidArgument, "set AZURE_STORAGE_ACCOUNT to the container's account");
            return self.get(&["use_emulator"]).map(drop).ok_or_else(nameless);
        };
        let account = account.to_owned();
        let mut found = Vec::new();
        if apart.is_none_or(|apart| apart == account) {
            found.push(("account_key", variable("AZURE_STORAGE_KEY")));
            found.push(("endpoint", variable("AZURE_STORAGE_SERVICE_ENDPOINT")));
        }
        if in_text == Some(&account) {
            let scheme = part("DefaultEndpointsProtocol").unwrap_or("https");
            let usual = part("EndpointSuffix").map(|it| format!("{scheme}://{account}.blob.{it}"));
            found.push(("endpoint", part("BlobEndpoint").map(str::to_owned).or(usual)));
            found.push(("account_key", part("AccountKey").map(str::to_owned)));
            found.push(("sas_key", part("SharedAccessSignature").map(str::to_owned)));
        }
        let has_endpoint = self.get(&["storage_endpoint", "azure_endpoint"]).is_some();
        let has_key = self.get(&["account_key", "access_key", "master_key", "sas_key"]).is_some();
        for (name, value) in found {
            self.add(
                name,
                value.filter(|_| if name == "endpoint" { !has_endpoint } else { !has_key }),
            );
        }
        self.add("account_name", Some(account));
        Ok(())
    }
}
