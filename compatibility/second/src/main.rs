//! The model that the variable `MODEL` names: `cooperation`, or else `culture`.

fn main() -> std::process::ExitCode {
    match std::env::var("MODEL").as_deref() {
        Ok("cooperation") => krab::run(second_release::cooperation::model()),
        _ => krab::run(second_release::culture::model()),
    }
}
