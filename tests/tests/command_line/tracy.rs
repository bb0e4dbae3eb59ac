//! Plays the profiler's part on loopback.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::Stdio;
use std::time::Duration;

use crate::unruly;

/// That of Tracy 0.15.0, the default that docs/profiling.md names.
const PROTOCOL: u32 = 83;
const FRAME_BYTES: usize = 256 * 1024;

/// The stream is a greeting, then LZ4 blocks that each follow their length and build on those before.
fn inflate(mut blocks: &[u8]) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    while let Some((length, rest)) = blocks.split_first_chunk() {
        let block;
        (block, blocks) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        plain.extend(lz4_flex::block::decompress_with_dict(block, FRAME_BYTES, &plain).ok()?);
    }
    blocks.is_empty().then_some(plain)
}

#[test]
fn a_short_run_waits_until_the_profiler_has_every_zone() {
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
    let mut model = unruly("2 50 10 7")
        .env("TRACY_PORT", port.to_string())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let mut connection = loop {
        assert!(model.try_wait().unwrap().is_none(), "it left before the profiler came");
        match TcpStream::connect((Ipv4Addr::LOCALHOST, port)) {
            Ok(connection) => break connection,
            Err(_) => std::thread::sleep(Duration::from_millis(10)),
        }
    };
    connection.write_all(&[b"TracyPrf".as_slice(), &PROTOCOL.to_le_bytes()].concat()).unwrap();
    connection.set_read_timeout(Some(Duration::from_secs(3))).unwrap();
    let mut stream = Vec::new();
    connection
        .read_to_end(&mut stream)
        .expect_err("it falls silent, and keeps the line open for our questions");
    drop(connection);
    assert!(model.wait().unwrap().success());

    assert_eq!(
        stream[0], 1,
        "the protocol has changed: name the new Tracy release here and in the docs"
    );
    let plain = (1..stream.len()).find_map(|greeting| inflate(&stream[greeting..])).unwrap();
    let count =
        |zone: &str| plain.windows(zone.len()).filter(|bytes| *bytes == zone.as_bytes()).count();
    assert_eq!(
        ["wander", "own_span", "tread", "rebuild walkers bags", "misbehave"].map(count),
        [7, 7, 7, 7, 2]
    );
    assert!(["clear", "fill", "settle", "claim"].map(count).iter().all(|&zones| zones >= 6));
}
