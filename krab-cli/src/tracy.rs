//! Sends zones, frames and plots to the Tracy profiler.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;
use tracy_client::{Client, PlotName, Span};

/// A profiler that is already waiting finds the program within this time.
const TIME_TO_CONNECT: Duration = Duration::from_secs(1);

/// The `target` of the framework's own spans and events.
const FRAMEWORK: &str = "krab";

/// Tracy's texts have less than 64 KiB.
const MAX_TEXT_BYTES: usize = 60_000;

/// Streams this process's simulations to Tracy. `krab::run` starts one by itself.
///
/// Keep the value until the end of `main`. Dropping it gives a waiting profiler time to connect, and the
/// process then does not exit before that profiler has all its data.
#[must_use]
pub struct Tracy {
    started: Instant,
}

impl Tracy {
    /// Installs the process's `tracing` subscriber, unless it has one already.
    pub fn start() -> Self {
        let layer = TracyLayer { client: Client::start(), plots: Mutex::default() };
        let subscriber = tracing_subscriber::registry().with(layer);
        // A program that has a subscriber of its own keeps it.
        _ = tracing::subscriber::set_global_default(subscriber);
        Self { started: Instant::now() }
    }
}

impl Drop for Tracy {
    fn drop(&mut self) {
        while !Client::is_connected() && self.started.elapsed() < TIME_TO_CONNECT {
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

/// `tracing` fixes a span's name at compile time, so the framework's spans and events carry the
/// names of phases and kinds as fields. This layer makes Tracy show those fields as the names.
/// A model's own spans are zones too, and its events are messages.
///
/// The crate tracing-tracy would tie the program to one release of Tracy.
struct TracyLayer {
    client: Client,
    plots: Mutex<BTreeMap<String, PlotName>>,
}

thread_local! {
    static OPEN_ZONES: RefCell<Vec<Span>> = const { RefCell::new(Vec::new()) };
}

#[derive(Default)]
struct Fields {
    /// A span's `zone`, or an event's `plot`.
    name: String,
    value: u64,
    ends_frame: bool,
}

impl Visit for Fields {
    fn record_str(&mut self, _: &Field, name: &str) {
        name.clone_into(&mut self.name);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.value = value;
        self.ends_frame = field.name() == "frame";
    }

    fn record_debug(&mut self, _: &Field, _: &dyn std::fmt::Debug) {}
}

/// The fields of a model's own span or event.
#[derive(Default)]
struct ModelFields {
    texts: Vec<String>,
    ends_frame: bool,
}

impl ModelFields {
    fn text(&self) -> String {
        let mut text = self.texts.join(" ");
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        text
    }
}

impl Visit for ModelFields {
    fn record_debug(&mut self, field: &Field, value: &dyn std::fmt::Debug) {
        match field.name() {
            "tracy.frame_mark" => self.ends_frame = format!("{value:?}") == "true",
            "message" => self.texts.push(format!("{value:?}")),
            name => self.texts.push(format!("{name}={value:?}")),
        }
    }
}

fn zone_name(span: &Attributes<'_>) -> String {
    if span.metadata().target() == FRAMEWORK {
        let mut fields = Fields::default();
        span.record(&mut fields);
        return fields.name;
    }
    let (mut fields, name) = (ModelFields::default(), span.metadata().name());
    span.record(&mut fields);
    if fields.texts.is_empty() { name.to_owned() } else { format!("{name}{{{}}}", fields.text()) }
}

struct ZoneName(String);

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TracyLayer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(ZoneName(zone_name(attributes)));
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        let (source, extensions) = (span.metadata(), span.extensions());
        let name = extensions.get::<ZoneName>().map(|name| &*name.0);
        let (file, line) = (source.file().unwrap_or_default(), source.line().unwrap_or_default());
        let zone = self.client.clone().span_alloc(name, "", file, line, 0);
        OPEN_ZONES.with_borrow_mut(|zones| zones.push(zone));
    }

    fn on_exit(&self, _: &Id, _: Context<'_, S>) {
        OPEN_ZONES.with_borrow_mut(Vec::pop);
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if event.metadata().target() != FRAMEWORK {
            let mut fields = ModelFields::default();
            event.record(&mut fields);
            if !fields.texts.is_empty() {
                self.client.message(&fields.text(), 0);
            }
            if fields.ends_frame {
                self.client.frame_mark();
            }
            return;
        }
        let mut fields = Fields::default();
        event.record(&mut fields);
        if fields.ends_frame {
            return self.client.frame_mark();
        }
        let mut plots = self.plots.lock().unwrap_or_else(PoisonError::into_inner);
        let plot =
            plots.entry(fields.name).or_insert_with_key(|name| PlotName::new_leak(name.clone()));
        self.client.plot(*plot, fields.value as f64);
    }
}
