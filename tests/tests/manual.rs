//! The manual agrees with the files that it shows and links to.

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(path)).unwrap().replace("\r\n", "\n")
}

#[test]
fn what_a_page_shows_of_a_file_is_in_that_file() {
    let mut blocks = 0;
    for page in pages() {
        for rest in read(&page).split("\n<!-- ").skip(1) {
            let (file, rest) = rest.split_once(" -->\n```").unwrap();
            let code = rest.split_once('\n').unwrap().1.split_once("```").unwrap().0;
            assert!(read(file).contains(code), "{}: {file}", page.display());
            blocks += 1;
        }
    }
    assert!(blocks >= 3);
}

#[test]
fn every_page_is_in_the_book_and_has_its_code_run() {
    let (contents, runners) = (
        read("docs/SUMMARY.md"),
        ["tests/src/lib.rs", "krab-geo/src/lib.rs", "scripts/tutorial"].map(read).concat(),
    );
    for page in pages() {
        let Ok(name) = page.strip_prefix(root().join("docs")) else { continue };
        let name = name.to_str().unwrap().replace('\\', "/");
        assert!(name == "SUMMARY.md" || contents.contains(&format!("]({name})")), "{name}");
        assert!(
            !read(&page).contains("```rust\n") || runners.contains(&format!("{name}\"")),
            "{name}"
        );
    }
}

#[test]
fn the_template_is_built_as_the_examples_are() {
    let release = |file| read(file).split_once("[profile.release]").unwrap().1.to_owned();
    assert_eq!(release("template/Cargo.toml"), release("Cargo.toml"));
}

fn pages() -> Vec<PathBuf> {
    let within = |folder| fs::read_dir(root().join(folder)).unwrap().map(|one| one.unwrap().path());
    let all = within("docs").chain(within("docs/examples")).chain(within("."));
    all.filter(|path| path.extension().is_some_and(|end| end == "md")).collect()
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
