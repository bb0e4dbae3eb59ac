//! The live page of `--view`. `server` talks to browsers on a thread of its own, and passes their
//! `commands` to `session`, which carries them out on the current `run` and sends frames to each `tab`.

mod commands;
mod controls;
mod pace;
mod run;
mod server;
mod session;
mod tab;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::mpsc::sync_channel;

use krab_core::plugin::front_end::{AnyModel, AnyParams};
use krab_core::{Error, ErrorKind};

use self::session::Session;

/// When this many events are waiting for the session, the server holds back further ones.
const MAX_WAITING: usize = 256;

/// Serves the page that `--view` shows, on 127.0.0.1 only.
pub struct Viewer {
    listener: TcpListener,
    address: SocketAddr,
}

impl Viewer {
    /// Listens on `port`, or on any free port if `port` is 0.
    pub fn bind(port: u16) -> Result<Self, Error> {
        let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        bound.and_then(|listener| Ok(Self { address: listener.local_addr()?, listener })).map_err(|cause| {
            let message = format!("cannot serve on port {port}: {cause}; give --view another port, or 0 for any free one");
            Error::new(ErrorKind::Input, message)
        })
    }

    /// Where a browser finds the page.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Builds `model` and runs it as the page commands. Returns only if serving cannot start, or
    /// the server stops.
    ///
    /// The command line on the page starts with `program`, and leaves out the parameters that have their `defaults`. `ready` is
    /// called once the page can be opened, with the simulation's warnings.
    pub fn serve(
        self,
        program: &str,
        model: AnyModel,
        defaults: &AnyParams,
        ready: impl FnOnce(&[String]),
    ) -> Result<(), Error> {
        let mut session = Session::new(program, model, defaults)?;
        let (events, inbox) = sync_channel(MAX_WAITING);
        server::start(self.listener, events).map_err(|cause| {
            Error::new(ErrorKind::Output, format!("cannot serve the page: {cause}"))
        })?;
        ready(session.warnings());
        session.run_event_loop(&inbox);
        Err(Error::new(ErrorKind::Output, "the page's server has stopped"))
    }
}
