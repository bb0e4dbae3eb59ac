//! Runs the model from the command line.

fn main() -> std::process::ExitCode {
    krab::run(commuters::model())
}
