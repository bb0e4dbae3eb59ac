//! Runs the models in the manual, and tries those that must not compile.

#[cfg(doctest)]
mod aliasing;

macro_rules! pages {
    ($($name:ident $path:literal),*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../docs/", $path))]
        struct $name;
    )*};
}

pages!(
    Agents "agents.md",
    Calendar "calendar.md",
    ChoosingASchedule "choosing-a-schedule.md",
    ContinuousSpace "continuous-space.md",
    Events "events.md",
    Experiments "experiments.md",
    FromMesaAndNetlogo "from-mesa-and-netlogo.md",
    Grids "grids.md",
    Networks "networks.md",
    Passes "passes.md",
    Reports "reports.md",
    Rounds "rounds.md",
    Viewing "viewing.md"
);
