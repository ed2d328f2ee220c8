//! `--web.config.file`: reads it, and reads it again when it or a file that it names changes.

mod schema;
mod sources;
mod tls;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::http::{HeaderMap, HeaderName};
use parking_lot::Mutex;

use super::auth::Users;
use super::error::WebError;
use sources::Sources;
use tls::Tls;

/// The response headers that exporter-toolkit lets one set, and the values of those that have a list.
const ALLOWED_HEADERS: [(&str, &[&str]); 5] = [
    ("Content-Security-Policy", &[]),
    ("Strict-Transport-Security", &[]),
    ("X-Content-Type-Options", &["nosniff"]),
    ("X-Frame-Options", &["deny", "sameorigin"]),
    ("X-XSS-Protection", &[]),
];

/// One valid version of the file. The default is plain HTTP, open to all.
#[derive(Default)]
pub(super) struct Settings {
    pub(super) tls: Option<Tls>,
    pub(super) users: Users,
    pub(super) headers: HeaderMap,
}

impl Settings {
    fn read(path: &Path, sources: &mut Sources) -> Result<Self, String> {
        let file = schema::File::parse(&sources.read(path).map_err(|error| error.to_string())?)?;
        let directory = path.parent().unwrap_or(Path::new(""));
        let tls = Some(file.tls_server_config)
            .filter(|section| *section != schema::TlsSection::default())
            .map(|section| Tls::new(&section, directory, sources))
            .transpose()
            .map_err(|problem| format!("tls_server_config: {problem}"))?;
        let http = file.http_server_config;
        if http.http2 {
            return Err(
                "http_server_config: http2 is not supported; remove it or set it to false".into(),
            );
        }
        Ok(Self {
            tls,
            users: Users::new(file.basic_auth_users)?,
            headers: response_headers(&http.headers)
                .map_err(|problem| format!("http_server_config: headers: {problem}"))?,
        })
    }

    /// A file caught empty while it is rewritten is valid, and must not open the server to all.
    fn may_replace(self, old: &Self) -> Result<Self, String> {
        if self.tls.is_some() != old.tls.is_some() {
            Err("turning TLS on or off needs a restart".into())
        } else if self.users.is_empty() && !old.users.is_empty() {
            Err("turning basic authentication off needs a restart".into())
        } else {
            Ok(self)
        }
    }
}

fn response_headers(configured: &BTreeMap<String, String>) -> Result<HeaderMap, String> {
    let mut headers = HeaderMap::new();
    for (name, value) in configured {
        let (_, choices) = ALLOWED_HEADERS
            .iter()
            .find(|(allowed, _)| allowed == name)
            .ok_or_else(|| format!("{name:?} cannot be set"))?;
        if !choices.is_empty() && !choices.contains(&value.as_str()) {
            return Err(format!("{name} must be {}", choices.join(" or ")));
        }
        headers.insert(
            HeaderName::try_from(name).map_err(|error| format!("{name}: {error}"))?,
            value.parse().map_err(|error| format!("{name}: {error}"))?,
        );
    }
    Ok(headers)
}

/// The latest valid [`Settings`].
pub(super) struct LiveConfig {
    path: Option<PathBuf>,
    latest: Mutex<Latest>,
}

#[derive(Default)]
struct Latest {
    settings: Arc<Settings>,
    /// What the last attempt read, valid or not, so that a fault is reported once.
    sources: Sources,
}

impl LiveConfig {
    pub(super) fn load(path: Option<&Path>) -> Result<Self, WebError> {
        let mut latest = Latest::default();
        if let Some(path) = path {
            let settings =
                Settings::read(path, &mut latest.sources).map_err(|problem| WebError::Config {
                    path: path.to_owned(),
                    problem,
                })?;
            latest.settings = Arc::new(settings);
        }
        Ok(Self {
            path: path.map(Path::to_owned),
            latest: Mutex::new(latest),
        })
    }

    /// Looks at the files on each call, as exporter-toolkit does, so an idle server needs no timer.
    pub(super) fn current(&self) -> Arc<Settings> {
        let mut latest = self.latest.lock();
        if let Some(path) = &self.path
            && latest.sources.have_changed()
        {
            latest.sources = Sources::default();
            let reloaded = Settings::read(path, &mut latest.sources);
            match reloaded.and_then(|settings| settings.may_replace(&latest.settings)) {
                Ok(settings) => {
                    latest.settings = Arc::new(settings);
                    tracing::info!("reloaded --web.config.file {}", path.display());
                }
                Err(problem) => tracing::warn!(
                    "keeping the previous web configuration: {}: {problem}",
                    path.display()
                ),
            }
        }
        Arc::clone(&latest.settings)
    }
}
