fn main() -> std::process::ExitCode {
    krab::run(rumour::model())
}
