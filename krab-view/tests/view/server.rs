//! Whom the server answers, and what it takes.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use krab_core::plugin::front_end::AnyModel;
use krab_view::Viewer;
use serde_json::{Value, json};
use tungstenite::client::IntoClientRequest;
use tungstenite::{Message, WebSocket};

use crate::ward;

/// It serves until the tests end.
fn serve() -> SocketAddr {
    let viewer = Viewer::bind(0).unwrap();
    let address = viewer.address();
    let model = AnyModel::new(&ward().steps(50));
    let defaults = model.settings.params.clone();
    std::thread::spawn(move || viewer.serve("model", model, &defaults, |_| {}));
    address
}

fn stream(address: SocketAddr) -> TcpStream {
    let stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    stream
}

fn connect(address: SocketAddr, origin: &str) -> Option<WebSocket<TcpStream>> {
    let mut request = format!("ws://{address}/live").into_client_request().unwrap();
    request.headers_mut().insert("Origin", origin.parse().unwrap());
    tungstenite::client(request, stream(address)).ok().map(|(socket, _)| socket)
}

/// The next message. A frame is given the type `frame`.
fn next(socket: &mut WebSocket<TcpStream>) -> Value {
    match socket.read().unwrap() {
        Message::Binary(bytes) => {
            let mut header: Value = serde_json::Deserializer::from_slice(&bytes[4..])
                .into_iter()
                .next()
                .unwrap()
                .unwrap();
            header["type"] = "frame".into();
            header
        }
        other => serde_json::from_slice(&other.into_data()).unwrap(),
    }
}

fn ask(socket: &mut WebSocket<TcpStream>, command: &Value, answer: &str) -> Value {
    socket.send(Message::text(command.to_string())).unwrap();
    std::iter::repeat_with(|| next(socket)).find(|message| message["type"] == answer).unwrap()
}

#[test]
fn only_this_machines_own_pages_are_answered() {
    let address = serve();
    assert!(address.ip().is_loopback());
    for (host, status) in [
        ("localhost:9", 200),
        ("127.0.0.1", 200),
        ("site.invalid", 403),
        ("localhost.site.invalid:9", 403),
    ] {
        let (mut stream, mut answer) = (stream(address), String::new());
        write!(stream, "GET / HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
        stream.read_to_string(&mut answer).unwrap();
        assert!(answer.starts_with(&format!("HTTP/1.1 {status}")), "{host}");
    }
    let origins =
        [&format!("http://{address}"), "http://site.invalid", "http://127.0.0.1:9", "null"];
    assert_eq!(
        origins.map(|origin| connect(address, origin).is_some()),
        [true, false, false, false]
    );
    let error = Viewer::bind(address.port()).err().unwrap().to_string();
    assert!(
        error.contains(&address.port().to_string()) && error.contains("another port"),
        "{error}"
    );
}

#[test]
fn each_route_answers_with_its_status() {
    let address = serve();
    for (request, status) in [
        ("GET /?a=1", 200),
        ("HEAD /", 200),
        ("POST /", 405),
        ("GET /live", 400),
        ("GET /other", 404),
    ] {
        let (mut stream, mut answer) = (stream(address), String::new());
        write!(stream, "{request} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
            .unwrap();
        stream.read_to_string(&mut answer).unwrap();
        assert!(answer.starts_with(&format!("HTTP/1.1 {status}")), "{request}");
        assert_eq!(answer.contains("x-frame-options: DENY"), status == 200, "{request}");
        assert_eq!(answer.contains("<canvas"), request == "GET /?a=1", "{request}");
    }
}

#[test]
fn bad_messages_do_not_end_the_run() {
    let address = serve();
    let open = || connect(address, &format!("http://{address}")).unwrap();
    let (mut socket, mut noisy) = (open(), open());
    _ = noisy.send(Message::text(json!({"type": "reset", "seed": "0".repeat(20_000)}).to_string()));
    assert!(std::iter::from_fn(|| noisy.read().ok().filter(Message::is_text)).count() <= 2);
    for command in [
        json!("hello"),
        json!({"type": "speed", "rate": 0}),
        json!({"type": "set", "name": "lost", "value": "1"}),
        json!({"type": "look", "viewport": {"rect": [0, 0, 0, 1], "pixels": [9, 9]}}),
    ] {
        assert!(ask(&mut socket, &command, "refusal")["message"].is_string());
    }
    for rect in
        [[-1e300, -1e300, 1e300, 1e300], [1e18, 1e18, 2e18, 2e18], [0.0, 0.0, 1e-300, 1e300]]
    {
        let look =
            json!({"type": "look", "viewport": {"rect": rect, "pixels": [4_000_000_000u32, 0]}});
        assert_eq!(ask(&mut socket, &look, "frame")["step"], 0);
    }
}

#[test]
fn a_page_that_lags_gets_only_the_latest_frame() {
    let address = serve();
    let mut socket = connect(address, &format!("http://{address}")).unwrap();
    let look = json!({"type": "look", "viewport": {"rect": [0, 0, 10, 5], "pixels": [100, 50]}});
    assert_eq!(ask(&mut socket, &look, "frame")["step"], 0);
    ask(&mut socket, &json!({"type": "speed", "rate": null}), "status");
    assert_eq!(ask(&mut socket, &json!({"type": "play"}), "status")["playing"], true);
    assert_eq!(next(&mut socket)["playing"], false);

    let (frame, mut unwatched) = (ask(&mut socket, &look, "frame"), ward().build().unwrap());
    let hash = unwatched.run(50).and(unwatched.state_hash()).unwrap();
    assert_eq!((&frame["step"], &frame["hash"]), (&json!(50), &json!(hash.to_string())));
    assert_eq!(
        (&frame["history"]["names"], &frame["history"]["rows"][3]),
        (&json!(["people", "inverse"]), &json!([3, [2.0, 1.0]]))
    );
}
