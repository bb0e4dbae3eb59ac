//! HTTP and WebSocket, for this machine's own pages only.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{SyncSender, TrySendError};
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Method, Request, StatusCode, header};
use hyper_tungstenite::HyperWebsocketStream;
use hyper_tungstenite::tungstenite::Message;
use hyper_tungstenite::tungstenite::protocol::WebSocketConfig;
use hyper_util::rt::TokioIo;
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

type Response = hyper::Response<Full<Bytes>>;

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
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    let serve = accept_all(listener, Arc::new(shared));
    std::thread::Builder::new()
        .name("krab-page".to_owned())
        .spawn(move || runtime.block_on(serve))
        .map(drop)
}

async fn accept_all(listener: tokio::net::TcpListener, shared: Arc<Shared>) {
    loop {
        // Accepting fails while the process is out of file descriptors, which may pass.
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let shared = shared.clone();
        let service = service_fn(move |request| {
            std::future::ready(Ok::<_, Infallible>(respond(request, &shared)))
        });
        tokio::spawn(
            http1::Builder::new().serve_connection(TokioIo::new(stream), service).with_upgrades(),
        );
    }
}

fn respond(request: Request<Incoming>, shared: &Arc<Shared>) -> Response {
    if !is_own(request.headers()) {
        return plain(StatusCode::FORBIDDEN, "Open this page at 127.0.0.1 or localhost.");
    }
    let is_get = [Method::GET, Method::HEAD].contains(request.method());
    match request.uri().path() {
        "/" if is_get => home(),
        "/live" if is_get => upgrade(request, shared.clone()),
        "/" | "/live" => plain(StatusCode::METHOD_NOT_ALLOWED, ""),
        _ => plain(StatusCode::NOT_FOUND, ""),
    }
}

fn plain(status: StatusCode, text: &'static str) -> Response {
    let head = hyper::Response::builder()
        .status(status)
        .header(header::CONTENT_TYPE, "text/plain; charset=utf-8");
    head.body(text.into()).expect("the headers are valid")
}

fn home() -> Response {
    let head = hyper::Response::builder()
        .header(header::CONTENT_TYPE, "text/html; charset=utf-8")
        .header(header::X_FRAME_OPTIONS, "DENY")
        .header(header::CACHE_CONTROL, "no-store");
    head.body(page("").into()).expect("the headers are valid")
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

fn upgrade(request: Request<Incoming>, shared: Arc<Shared>) -> Response {
    let limit = Some(MAX_MESSAGE_BYTES);
    let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
    let is_upgrade = hyper_tungstenite::is_upgrade_request(&request);
    let (true, Ok((response, socket))) =
        (is_upgrade, hyper_tungstenite::upgrade(request, Some(config)))
    else {
        return plain(StatusCode::BAD_REQUEST, "This address takes only WebSocket connections.");
    };
    let Ok(slot) = shared.page_slots.clone().try_acquire_owned() else {
        return plain(StatusCode::SERVICE_UNAVAILABLE, "Too many pages are open; close one.");
    };
    tokio::spawn(async move {
        let Ok(socket) = socket.await else { return };
        let page_id = shared.next_page_id.fetch_add(1, Relaxed);
        relay(socket, page_id, &shared.events).await;
        deliver(&shared.events, ClientEvent::Closed(page_id)).await;
        drop(slot);
    });
    response
}

async fn relay(mut socket: HyperWebsocketStream, page_id: u64, events: &SyncSender<ClientEvent>) {
    let (frame, mut frames) = watch::channel(Bytes::new());
    let (notices, mut unsent) = mpsc::channel(MAX_NOTICES);
    deliver(events, ClientEvent::Opened(page_id, Outbox { frame, notices })).await;
    loop {
        let message = tokio::select! {
            // A frame must not overtake the notice of the run that it shows.
            biased;
            Some(notice) = unsent.recv() => notice,
            Ok(()) = frames.changed() => Message::Binary(frames.borrow_and_update().clone()),
            received = socket.next() => {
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
