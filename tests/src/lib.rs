//! Runs the models in the README and the manual, and tries those that must not compile.

#[cfg(doctest)]
mod aliasing;

macro_rules! pages {
    ($($name:ident $path:literal),*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../", $path))]
        struct $name;
    )*};
}

pages!(Readme "README.md", Calendar "docs/calendar.md", Reports "docs/reports.md", Choosing "docs/choosing-a-schedule.md", Data "docs/data.md", Experiments "docs/experiments.md", Scheduling "docs/scheduling.md", Spaces "docs/spaces.md", Viewing "docs/viewing.md", Writing "docs/writing.md");
