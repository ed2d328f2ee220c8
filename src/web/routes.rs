//! What each path answers.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};

use super::config::{LiveConfig, Settings};
use super::connections::{Connection, Phase};
use super::error::WebError;
use super::negotiate;
use super::render::{Document, Renderer};
use super::site::{Format, ReportFormat, Site};

const STATUS_PATH: &str = "/";
const REPORT_PATH: &str = "/report";
const HEALTHY_PATH: &str = "/-/healthy";
const READY_PATH: &str = "/-/ready";

pub(super) const CHALLENGE: (HeaderName, &str) = (
    header::WWW_AUTHENTICATE,
    "Basic realm=\"apiserver-log-exporter\"",
);

const HTML: &str = "text/html; charset=utf-8";

/// A page shows text from the log, so it may load and run nothing.
const PAGE_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// Refuses a path that is taken, or that the router would read as a pattern.
pub(super) fn check_telemetry_path(path: &str) -> Result<(), WebError> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/-._~".contains(c);
    let problem = if !path.starts_with('/') {
        "must start with /"
    } else if !path.chars().all(is_plain) {
        "may hold only letters, digits and / - . _ ~"
    } else if [STATUS_PATH, REPORT_PATH, HEALTHY_PATH, READY_PATH].contains(&path) {
        "is taken by the status page, the report or a probe"
    } else {
        return Ok(());
    };
    Err(WebError::TelemetryPath {
        path: path.to_owned(),
        problem,
    })
}

/// Every request must carry its `Arc<Connection>` and its `Arc<Settings>` as extensions.
pub(super) fn router(telemetry_path: &str, site: Arc<dyn Site>, renderer: Renderer) -> Router {
    let documents = Router::new()
        .route(STATUS_PATH, get(status_page))
        .route(REPORT_PATH, get(report))
        .route(telemetry_path, get(metrics))
        .route_layer(middleware::from_fn(require_user))
        .with_state(renderer);
    let probes = Router::new()
        .route(HEALTHY_PATH, get(healthy))
        .route(READY_PATH, get(ready))
        .with_state(site);
    documents
        .merge(probes)
        .fallback((StatusCode::NOT_FOUND, "Not found\n"))
}

/// Adds what the routes of every port need.
pub(super) fn with_settings(router: Router, config: Arc<LiveConfig>) -> Router {
    router
        .layer(middleware::from_fn_with_state(config, apply_settings))
        .layer(middleware::from_fn(track_phase))
}

async fn metrics(
    State(renderer): State<Renderer>,
    Extension(connection): Extension<Arc<Connection>>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, StatusCode> {
    let format = negotiate::choose_format(&headers);
    let content_type = match format {
        Format::Text => "text/plain; version=0.0.4; charset=utf-8",
        Format::OpenMetrics => "application/openmetrics-text; version=1.0.0; charset=utf-8",
    };
    let body = renderer.render(Document::Metrics(format), connection).await;
    Ok((
        [(header::CONTENT_TYPE, content_type)],
        AppendHeaders([(header::VARY, "accept")]),
        body.ok_or(StatusCode::INTERNAL_SERVER_ERROR)?
            .answer(&headers),
    ))
}

async fn status_page(
    State(renderer): State<Renderer>,
    Extension(connection): Extension<Arc<Connection>>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, StatusCode> {
    let body = renderer.render(Document::StatusPage, connection).await;
    Ok((
        [
            (header::CONTENT_TYPE, HTML),
            (header::CONTENT_SECURITY_POLICY, PAGE_POLICY),
        ],
        body.ok_or(StatusCode::INTERNAL_SERVER_ERROR)?
            .answer(&headers),
    ))
}

async fn report(
    State(renderer): State<Renderer>,
    Extension(connection): Extension<Arc<Connection>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<impl IntoResponse, (StatusCode, &'static str)> {
    let mut pairs = uri.query().unwrap_or_default().split('&');
    let (format, content_type) = match pairs.find_map(|pair| pair.strip_prefix("format=")) {
        None | Some("text") => (ReportFormat::Text, "text/plain; charset=utf-8"),
        Some("json") => (ReportFormat::Json, "application/json"),
        Some("html") => (ReportFormat::Html, HTML),
        Some(_) => {
            return Err((
                StatusCode::BAD_REQUEST,
                "The format must be text, json or html\n",
            ));
        }
    };
    let body = renderer.render(Document::Report(format), connection).await;
    Ok((
        [
            (header::CONTENT_TYPE, content_type),
            (header::CONTENT_SECURITY_POLICY, PAGE_POLICY),
            // A browser must not take the log's words in the text or the JSON for a page.
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ],
        body.ok_or((
            StatusCode::SERVICE_UNAVAILABLE,
            "No report can be made now\n",
        ))?
        .answer(&headers),
    ))
}

async fn healthy(State(site): State<Arc<dyn Site>>) -> (StatusCode, &'static str) {
    if site.is_healthy() {
        (StatusCode::OK, "Healthy\n")
    } else {
        (
            StatusCode::SERVICE_UNAVAILABLE,
            "Not healthy: the log reader is dead or stuck\n",
        )
    }
}

async fn ready(State(site): State<Arc<dyn Site>>) -> (StatusCode, &'static str) {
    if site.is_ready() {
        (StatusCode::OK, "Ready\n")
    } else {
        (
            StatusCode::SERVICE_UNAVAILABLE,
            "Not ready: still reading what is on disk\n",
        )
    }
}

async fn require_user(
    Extension(settings): Extension<Arc<Settings>>,
    Extension(connection): Extension<Arc<Connection>>,
    request: Request,
    next: Next,
) -> Response {
    if settings
        .users
        .admit(request.headers(), connection.peer)
        .await
    {
        return next.run(request).await;
    }
    (StatusCode::UNAUTHORIZED, [CHALLENGE], "Unauthorized\n").into_response()
}

/// Gives the request the current settings, and the response the configured headers.
async fn apply_settings(
    State(config): State<Arc<LiveConfig>>,
    mut request: Request,
    next: Next,
) -> Response {
    let settings = config.current().await;
    request.extensions_mut().insert(Arc::clone(&settings));
    let mut response = next.run(request).await;
    for (name, value) in &settings.headers {
        // Appended, so that a configured policy adds to the status page's and cannot weaken it.
        response.headers_mut().append(name, value.clone());
    }
    response
}

async fn track_phase(
    Extension(connection): Extension<Arc<Connection>>,
    request: Request,
    next: Next,
) -> Response {
    connection.enter(Phase::Answering);
    let response = next.run(request).await;
    connection.enter(Phase::Answered);
    response
}
