use crate::support::Sandbox;
use pulldown_cmark::{Event, Parser, Tag};
use std::fs::{read_dir, read_to_string};
use std::path::{Path, PathBuf};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let in_docs = read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let at_root = ["README.md", "CHANGELOG.md"].map(|name| root.join(name));
    in_docs.filter(|path| path.is_file()).chain(at_root).collect()
}

/// Runs each line of each `sh` block, page by page. A line may end with `# exits N`.
#[test]
#[ignore = "slow"]
fn the_commands_of_the_manual_work() {
    let mut commands = 0;
    for page in pages() {
        let (text, sandbox) = (read_to_string(&page).unwrap(), Sandbox::new());
        let blocks = text.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap());
        for line in blocks.flat_map(str::lines).filter(|line| !line.trim().is_empty()) {
            let code =
                line.split_once("# exits ").map_or(0, |(_, code)| code[..1].parse().unwrap());
            sandbox.expect(code, line);
            commands += 1;
        }
    }
    assert!(commands > 20);
}

/// The names by which a link reaches the headings of a page, as GitHub makes them.
fn anchors(page: &Path) -> Vec<String> {
    let text = read_to_string(page).unwrap().to_lowercase();
    let headings = text.lines().filter(|line| line.starts_with('#'));
    let is_dropped = |letter: char| !letter.is_alphanumeric() && !" -_".contains(letter);
    headings.map(|heading| heading.replace(is_dropped, "").trim().replace(' ', "-")).collect()
}

#[test]
fn the_links_of_the_manual_lead_somewhere() {
    let (mut links, mut broken) = (0, Vec::new());
    for page in pages() {
        for event in Parser::new(&read_to_string(&page).unwrap()) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
                continue;
            };
            if dest_url.contains("://") {
                continue;
            }
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor = || anchors(&target).iter().any(|it| it == anchor);
            if !(target.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {dest_url}", page.display()));
            }
            links += 1;
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
    assert!(links > 50);
}
