//! HTTP and WebSocket, for this machine's own pages only.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{SyncSender, TrySendError};
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{Next, from_fn};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use tokio::sync::{Semaphore, mpsc, watch};

use crate::page::page;

const MAX_MESSAGE_BYTES: usize = 16 << 10;
const MAX_PAGES: usize = 16;

/// The most notices queued for one page. Only a page that has stopped reading loses any.
const MAX_NOTICES: usize = 1024;

/// What the server tells the session about the page with this id.
pub(super) enum ClientEvent {
    Opened(u64, Outbox),
    Received(u64, String),
    Closed(u64),
}

/// The session's way to send to one page. Sending never blocks.
pub(super) struct Outbox {
    frame: watch::Sender<Bytes>,
    notices: mpsc::Sender<Message>,
}

impl Outbox {
    /// Sends a frame, replacing any frame that has not been sent yet.
    pub(super) fn frame(&self, bytes: Vec<u8>) {
        self.frame.send_replace(bytes.into());
    }

    pub(super) fn notify(&self, message: &serde_json::Value) {
        _ = self.notices.try_send(Message::text(message.to_string()));
    }
}

struct Shared {
    events: SyncSender<ClientEvent>,
    next_page_id: AtomicU64,
    page_slots: Arc<Semaphore>,
}

pub(super) fn start(
    listener: std::net::TcpListener,
    events: SyncSender<ClientEvent>,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let shared = Shared {
        events,
        next_page_id: AtomicU64::new(0),
        page_slots: Semaphore::new(MAX_PAGES).into(),
    };
    let home = || async {
        ([(header::X_FRAME_OPTIONS, "DENY"), (header::CACHE_CONTROL, "no-store")], Html(page("")))
    };
    let routes = Router::new().route("/", get(home)).route("/live", get(upgrade));
    let routes = routes.layer(from_fn(guard)).with_state(Arc::new(shared));
    let serve = async { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await };
    std::thread::Builder::new()
        .name("krab-page".to_owned())
        .spawn(move || runtime.block_on(serve))
        .map(drop)
}

/// Whether a request comes from this machine's own page. Any port will do, as a tunnel may end at
/// another port. Another host name means that a site has pointed its name at this machine, and
/// another origin means that a site's script is calling.
fn is_own(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(header::HOST).and_then(|host| host.to_str().ok()) else {
        return false;
    };
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|own| name.eq_ignore_ascii_case(own))
        && headers.get(header::ORIGIN).is_none_or(|origin| *origin == format!("http://{host}"))
}

async fn guard(request: Request, next: Next) -> Response {
    match is_own(request.headers()) {
        true => next.run(request).await,
        false => {
            (StatusCode::FORBIDDEN, "Open this page at 127.0.0.1 or localhost.").into_response()
        }
    }
}

async fn upgrade(State(shared): State<Arc<Shared>>, socket: WebSocketUpgrade) -> Response {
    let Ok(slot) = shared.page_slots.clone().try_acquire_owned() else {
        return (StatusCode::SERVICE_UNAVAILABLE, "Too many pages are open; close one.")
            .into_response();
    };
    socket.max_message_size(MAX_MESSAGE_BYTES).max_frame_size(MAX_MESSAGE_BYTES).on_upgrade(
        async move |socket| {
            let page_id = shared.next_page_id.fetch_add(1, Relaxed);
            relay(socket, page_id, &shared.events).await;
            deliver(&shared.events, ClientEvent::Closed(page_id)).await;
            drop(slot);
        },
    )
}

async fn relay(mut socket: WebSocket, page_id: u64, events: &SyncSender<ClientEvent>) {
    let (frame, mut frames) = watch::channel(Bytes::new());
    let (notices, mut unsent) = mpsc::channel(MAX_NOTICES);
    deliver(events, ClientEvent::Opened(page_id, Outbox { frame, notices })).await;
    loop {
        let message = tokio::select! {
            // A frame must not overtake the notice of the run that it shows.
            biased;
            Some(notice) = unsent.recv() => notice,
            Ok(()) = frames.changed() => Message::Binary(frames.borrow_and_update().clone()),
            received = socket.recv() => {
                match received {
                    Some(Ok(Message::Text(text))) => deliver(events, ClientEvent::Received(page_id, text.to_string())).await,
                    Some(Ok(Message::Ping(_) | Message::Pong(_))) => {}
                    _ => return,
                }
                continue;
            }
        };
        if socket.send(message).await.is_err() {
            return;
        }
    }
}

/// Waits for room in the session's queue without holding up the other pages.
async fn deliver(events: &SyncSender<ClientEvent>, mut event: ClientEvent) {
    while let Err(TrySendError::Full(again)) = events.try_send(event) {
        event = again;
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}
