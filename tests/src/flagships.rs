//! Flockers if the variable `MODEL` says so, and otherwise WolfSheepGrass, for the tests under MPI.

fn main() -> std::process::ExitCode {
    match std::env::var("MODEL").as_deref() {
        Ok("flockers") => krab::run(flockers::model()),
        _ => krab::run(wolfsheepgrass::model()),
    }
}
