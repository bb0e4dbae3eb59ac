//! Joins the page's HTML, CSS and JavaScript into one file that loads nothing else.

/// The script's modules, each listed after the modules that it imports.
const MODULES: [&str; 21] = [
    include_str!("../page/src/dom.js"),
    include_str!("../page/src/theme.js"),
    include_str!("../page/src/frame.js"),
    include_str!("../page/src/paint.js"),
    include_str!("../page/src/scalebar.js"),
    include_str!("../page/src/legend.js"),
    include_str!("../page/src/picking.js"),
    include_str!("../page/src/stage.js"),
    include_str!("../page/src/history.js"),
    include_str!("../page/src/plot.js"),
    include_str!("../page/src/svg.js"),
    include_str!("../page/src/chart.js"),
    include_str!("../page/src/charts.js"),
    include_str!("../page/src/panels.js"),
    include_str!("../page/src/save.js"),
    include_str!("../page/src/field.js"),
    include_str!("../page/src/controls.js"),
    include_str!("../page/src/connection.js"),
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
        .replace(
            "/* style */",
            concat!(
                include_str!("../page/vendor/uPlot.min.css"),
                include_str!("../page/src/style.css")
            ),
        )
        .replace(
            "/* uplot */",
            concat!(
                "/*\n",
                include_str!("../page/vendor/LICENSE"),
                "*/\n",
                include_str!("../page/vendor/uPlot.iife.min.js")
            ),
        )
        .replace("/* script */", &script.join("\n"))
        .replace("/* replay */", replay)
}
