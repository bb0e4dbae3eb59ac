//! The manual agrees with the files that it shows and links to.

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(path)).unwrap().replace("\r\n", "\n")
}

/// The code blocks that follow a comment with the file's name, joined.
fn shown_in_tutorial(file: &str) -> String {
    let tutorial = read("docs/tutorial.md");
    let marker = format!("<!-- {file} -->\n```");
    let blocks = tutorial.split(&marker).skip(1).map(|rest| {
        let (_language, code) = rest.split_once('\n').unwrap();
        code.split_once("```").unwrap().0
    });
    blocks.collect::<Vec<_>>().join("\n")
}

#[test]
fn the_tutorial_shows_the_whole_template() {
    for file in ["template/src/lib.rs", "template/src/main.rs", "template/tests/spread.rs"] {
        assert_eq!(shown_in_tutorial(file), read(file), "{file}");
    }
    let manifest = read("template/Cargo.toml");
    let tail = &manifest[manifest.find("[features]").unwrap()..];
    assert_eq!(shown_in_tutorial("template/Cargo.toml"), tail);
}

#[test]
fn the_template_is_built_as_the_examples_are() {
    let release = |file| read(file).split_once("[profile.release]").unwrap().1.to_owned();
    assert_eq!(release("template/Cargo.toml"), release("Cargo.toml"));
}

fn pages() -> Vec<PathBuf> {
    let within = |folder| fs::read_dir(root().join(folder)).unwrap().map(|one| one.unwrap().path());
    let readmes = within("examples").chain([root().into()]).map(|folder| folder.join("README.md"));
    let all = within("docs").chain(readmes).chain([root().join("CONTRIBUTING.md")]);
    all.filter(|path| path.exists() && path.extension().is_some_and(|end| end == "md")).collect()
}

fn has_anchor(page: &Path, anchor: &str) -> bool {
    let kept = |letter: char| letter.is_alphanumeric() || " -_".contains(letter);
    read(page).lines().filter(|line| line.starts_with('#')).any(|heading| {
        let words: String = heading.chars().filter(|&letter| kept(letter)).collect();
        words.trim().to_lowercase().replace(' ', "-") == anchor
    })
}

#[test]
fn every_link_leads_somewhere() {
    for page in pages() {
        let text = read(&page);
        let links = text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let leads = target.exists() && (anchor.is_empty() || has_anchor(&target, anchor));
            assert!(leads, "{}: {link}", page.display());
        }
    }
}
