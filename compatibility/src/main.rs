//! The model that the variable `MODEL` names: `crowd`, `market`, or else the epidemic.

fn main() -> std::process::ExitCode {
    match std::env::var("MODEL").as_deref() {
        Ok("crowd") => krab::run(compatibility::crowd::model()),
        Ok("market") => krab::run(compatibility::market::model()),
        _ => krab::run(compatibility::epidemic::model()),
    }
}
