//! `POST /v1/logs`: bounds what a body may cost, and answers as OTLP/HTTP asks.

use std::future::poll_fn;
use std::io::Read;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Extension, Router};
use flate2::read::MultiGzDecoder;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::config::Settings;
use super::connections::Connection;
use super::routes::CHALLENGE;
use crate::push::{Inbox, LARGEST_BODY, Refusal, Scratch};

const PATH: &str = "/v1/logs";
const JSON: &str = "application/json";
const PROTOBUF: &str = "application/x-protobuf";
/// For the bodies of all requests together.
const ROOM: usize = 2 * LARGEST_BODY;
/// The Collector gives up on a request after 30 s.
const PATIENCE: Duration = Duration::from_secs(20);
const RETRY_SECONDS: &str = "2";

struct Receiver {
    inbox: Arc<Inbox>,
    /// One permit for each byte.
    room: Arc<Semaphore>,
    /// One body at a time is unpacked and written.
    unpacked: Arc<Mutex<Scratch>>,
}

/// A status, and its cause.
struct Answer(StatusCode, String);

impl From<Refusal> for Answer {
    fn from(refusal: Refusal) -> Self {
        let status = match refusal {
            Refusal::Malformed(_) => StatusCode::BAD_REQUEST,
            Refusal::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Refusal::Overloaded(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self(status, refusal.to_string())
    }
}

fn overloaded(why: &str) -> Refusal {
    Refusal::Overloaded(why.to_owned())
}

/// Every request must carry its `Arc<Connection>` and its `Arc<Settings>` as extensions.
pub(super) fn router(inbox: Arc<Inbox>) -> Router {
    let receiver = Receiver {
        inbox,
        room: Arc::new(Semaphore::new(ROOM)),
        unpacked: Arc::default(),
    };
    Router::new()
        .route(PATH, post(export))
        .fallback((
            StatusCode::NOT_FOUND,
            "Not found: this port takes only POST /v1/logs\n",
        ))
        .with_state(Arc::new(receiver))
}

async fn export(
    State(receiver): State<Arc<Receiver>>,
    Extension(settings): Extension<Arc<Settings>>,
    Extension(connection): Extension<Arc<Connection>>,
    request: Request,
) -> Response {
    let (head, mut body) = request.into_parts();
    let outcome = match settings.users.admit(&head.headers, connection.peer).await {
        true => receiver.receive(&head.headers, &mut body).await,
        false => Err(Answer(
            StatusCode::UNAUTHORIZED,
            "the user or the password is wrong".to_owned(),
        )),
    };
    // A sender that is cut off while it writes never sees the answer, and tries again for minutes.
    let drain = async { while let Some(Ok(_)) = next_bytes(&mut body).await {} };
    _ = timeout(PATIENCE, drain).await;
    let Answer(status, cause) = outcome
        .err()
        .unwrap_or(Answer(StatusCode::OK, String::new()));
    receiver.inbox.count_answer(status.as_u16());
    respond(
        status,
        &cause,
        word(&head.headers, header::CONTENT_TYPE) != PROTOBUF,
    )
}

impl Receiver {
    async fn receive(&self, headers: &HeaderMap, body: &mut Body) -> Result<(), Answer> {
        let unsupported = |why: String| Answer(StatusCode::UNSUPPORTED_MEDIA_TYPE, why);
        let is_json = match word(headers, header::CONTENT_TYPE).as_str() {
            JSON => true,
            PROTOBUF => false,
            _ => {
                return Err(unsupported(format!(
                    "Content-Type must be {PROTOBUF} or {JSON}"
                )));
            }
        };
        let is_gzipped = match word(headers, header::CONTENT_ENCODING).as_str() {
            "gzip" => true,
            "" | "identity" => false,
            _ => {
                return Err(unsupported(
                    "Content-Encoding must be gzip or none".to_owned(),
                ));
            }
        };
        let taken = async {
            let (bytes, room) = self.collect(body).await?;
            let mut unpacked = Arc::clone(&self.unpacked).lock_owned().await;
            let inbox = Arc::clone(&self.inbox);
            let work = tokio::task::spawn_blocking(move || {
                // Held here, because the work goes on when its client hangs up.
                let _room = room;
                if !is_gzipped {
                    return inbox.take(&bytes, is_json);
                }
                unpacked.lend(|plain| {
                    unzip(bytes, plain)?;
                    inbox.take(plain, is_json)
                })
            });
            work.await
                .map_err(|_| overloaded("the request was not finished"))?
        };
        let taken = timeout(PATIENCE, taken).await;
        Ok(taken.map_err(|_| overloaded("the body or the disk is too slow"))??)
    }

    /// Room is taken as bytes come, so a sender that stalls holds only what it has sent.
    async fn collect(&self, body: &mut Body) -> Result<(Vec<u8>, OwnedSemaphorePermit), Refusal> {
        let announced = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        if announced > LARGEST_BODY {
            return Err(Refusal::TooLarge);
        }
        let take_room = |bytes: usize| {
            let room = Arc::clone(&self.room).try_acquire_many_owned(bytes as u32);
            room.map_err(|_| overloaded("too many large requests are under way"))
        };
        let (mut bytes, mut room) = (Vec::with_capacity(announced), take_room(0)?);
        while let Some(more) = next_bytes(body).await {
            let more = more.map_err(|error| Refusal::Malformed(error.to_string()))?;
            if bytes.len() + more.len() > LARGEST_BODY {
                return Err(Refusal::TooLarge);
            }
            room.merge(take_room(more.len())?);
            bytes.extend_from_slice(&more);
        }
        Ok((bytes, room))
    }
}

async fn next_bytes(body: &mut Body) -> Option<Result<Bytes, axum::Error>> {
    let frame = poll_fn(|context| Pin::new(&mut *body).poll_frame(context)).await?;
    Some(frame.map(|frame| frame.into_data().unwrap_or_default()))
}

fn unzip(body: Vec<u8>, plain: &mut Vec<u8>) -> Result<(), Refusal> {
    let mut decoder = MultiGzDecoder::new(&body[..]).take(LARGEST_BODY as u64 + 1);
    match decoder.read_to_end(plain) {
        Ok(..=LARGEST_BODY) => Ok(()),
        Ok(_) => Err(Refusal::TooLarge),
        Err(error) => Err(Refusal::Malformed(format!("invalid gzip: {error}"))),
    }
}

/// A header's value without its parameters, in lower case.
fn word(headers: &HeaderMap, name: HeaderName) -> String {
    let value = headers.get(name).and_then(|value| value.to_str().ok());
    let word = value.and_then(|value| value.split(';').next());
    word.unwrap_or_default().trim().to_ascii_lowercase()
}

/// An empty response for success, and a `google.rpc.Status` with the cause for anything else.
fn respond(status: StatusCode, cause: &str, is_json: bool) -> Response {
    let body = match (is_json, cause) {
        (true, "") => b"{}".to_vec(),
        (true, _) => serde_json::json!({"message": cause})
            .to_string()
            .into_bytes(),
        (false, "") => Vec::new(),
        (false, _) => {
            let cause = &cause[..cause.floor_char_boundary(1000)];
            // Field 2, and its length in two bytes of seven bits.
            let head = [0x12, cause.len() as u8 | 0x80, (cause.len() >> 7) as u8];
            [&head, cause.as_bytes()].concat()
        }
    };
    let advice = match status {
        StatusCode::SERVICE_UNAVAILABLE => Some([(header::RETRY_AFTER, RETRY_SECONDS)]),
        StatusCode::UNAUTHORIZED => Some([CHALLENGE]),
        _ => None,
    };
    let content_type = [(header::CONTENT_TYPE, if is_json { JSON } else { PROTOBUF })];
    (status, content_type, advice, body).into_response()
}
