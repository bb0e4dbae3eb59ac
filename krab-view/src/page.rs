//! Joins the page's HTML, CSS and JavaScript into one file that loads nothing else.

/// The script's modules, each listed after the modules that it imports.
const MODULES: [&str; 11] = [
    include_str!("../page/src/dom.js"),
    include_str!("../page/src/frame.js"),
    include_str!("../page/src/paint.js"),
    include_str!("../page/src/scalebar.js"),
    include_str!("../page/src/stage.js"),
    include_str!("../page/src/charts.js"),
    include_str!("../page/src/panels.js"),
    include_str!("../page/src/parameters.js"),
    include_str!("../page/src/live.js"),
    include_str!("../page/src/replay.js"),
    include_str!("../page/src/main.js"),
];

/// The page's HTML. `replay` is a recorded run as lines of base 64, or empty for the live page.
pub(crate) fn page(replay: &str) -> String {
    let lines = MODULES
        .iter()
        .flat_map(|module| module.lines())
        .filter(|line| !line.starts_with("import "));
    let script: Vec<_> = lines.map(|line| line.trim_start_matches("export ")).collect();
    include_str!("../page/src/index.html")
        .replace("/* style */", include_str!("../page/src/style.css"))
        .replace("/* script */", &script.join("\n"))
        .replace("/* replay */", replay)
}
