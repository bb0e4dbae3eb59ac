//! What the two programs share.

use krabmaga::engine::schedule::Schedule;
use krabmaga::engine::state::State;

/// NUM_AGENTS, DIM_X and STEPS. NUM_THREADS is read and ignored: krABMaga steps on one thread.
pub fn sizes() -> (u32, u32, u32) {
    let numbers: Result<Vec<u32>, _> = std::env::args().skip(1).map(|text| text.parse()).collect();
    match numbers.as_deref() {
        Ok(&[_, agents, dim, steps]) if dim > 0 => (agents, dim, steps),
        _ => {
            eprintln!("error: give four whole numbers: NUM_THREADS NUM_AGENTS DIM_X STEPS");
            std::process::exit(2)
        }
    }
}

/// Steps the model without krABMaga's terminal display, which would be timed too.
pub fn run(state: &mut dyn State, steps: u32) {
    let mut schedule = Schedule::new();
    state.init(&mut schedule);
    (0..steps).for_each(|_| schedule.step(state));
}

/// The casts that every krABMaga `State` must provide.
#[macro_export]
macro_rules! state_casts {
    () => {
        fn as_any(&self) -> &dyn std::any::Any {
            self
        }

        fn as_any_mut(&mut self) -> &mut dyn std::any::Any {
            self
        }

        fn as_state(&self) -> &dyn State {
            self
        }

        fn as_state_mut(&mut self) -> &mut dyn State {
            self
        }

        // Each process makes one run.
        fn reset(&mut self) {}
    };
}
