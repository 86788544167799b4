//! Within this crate the source keeps to the layers of `docs/architecture.md`.

use std::fs;
use std::path::{Path, PathBuf};

/// From the bottom up. Modules in one row may import each other.
const LAYERS: [&[&str]; 8] = [
    &["arrays"],
    &["runtime"],
    &["model", "sync"],
    &["results"],
    &["machine"],
    &["learn"],
    &["engines"],
    &["verify"],
];

fn height(module: &str) -> Option<usize> {
    LAYERS.iter().position(|row| row.contains(&module))
}

/// Every path in `source` that starts at `crate` or `super`, made absolute from `module`.
/// A group such as `a::{b, c}` counts as `a::b` and `a::c`.
fn paths_in(source: &str, module: &[String]) -> Vec<Vec<String>> {
    let mut paths = Vec::new();
    let mut module = module.to_vec();
    let code: Vec<&str> = source.lines().map(|line| line.split("//").next().unwrap()).collect();
    let code = code.join("\n");
    let inline_tests = code.find("\nmod tests {").unwrap_or(code.len());
    for part in [&code[..inline_tests], &code[inline_tests..]] {
        for (start, _) in part.match_indices("crate::").chain(part.match_indices("super::")) {
            // `$crate` is how an exported macro reaches the public names.
            if !part[..start].ends_with([':', '$']) {
                paths.extend(expand(&part[start..], &module));
            }
        }
        module.push("tests".to_owned());
    }
    paths
}

fn expand(text: &str, module: &[String]) -> Vec<Vec<String>> {
    let is_in_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    let end = text.find(|c| !is_in_path(c)).unwrap_or(text.len());
    let mut path = module.to_vec();
    for segment in text[..end].split("::").filter(|segment| !segment.is_empty()) {
        match segment {
            "crate" => path.clear(),
            "super" => _ = path.pop(),
            _ => path.push(segment.to_owned()),
        }
    }
    match text[end..].strip_prefix('{').filter(|_| text[..end].ends_with("::")) {
        None => vec![path],
        Some(group) => {
            let items = group[..group.find('}').unwrap()].split(',').map(str::trim);
            items.filter(|item| !item.is_empty()).flat_map(|item| expand(item, &path)).collect()
        }
    }
}

/// What is wrong with `module` naming `path`, if anything.
fn objection(module: &[String], path: &[String]) -> Option<&'static str> {
    let own_height = height(&module[0]).expect("every module is in a layer");
    let Some(its_height) = height(path.first()?) else {
        return Some("goes through the crate's root");
    };
    let is_foreign = module[0] != path[0];
    if its_height > own_height {
        Some("is in a higher layer")
    } else if module[0] == "engines" && !is_foreign && module.get(1) != path.get(1) {
        Some("is in another engine")
    } else {
        None
    }
}

fn complaints(source: &str, module: &str) -> Vec<String> {
    let module: Vec<String> = module.split("::").map(str::to_owned).collect();
    let paths = paths_in(source, &module).into_iter();
    paths
        .filter_map(|path| Some(format!("{} {}", path.join("::"), objection(&module, &path)?)))
        .collect()
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| if path.is_dir() { rust_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

#[test]
fn every_import_goes_down_the_layers() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut found = Vec::new();
    for file in rust_files(&root.join("src")) {
        let relative = file.strip_prefix(root).unwrap().with_extension("");
        let segments = relative.iter().map(|segment| segment.to_str().unwrap());
        let module: Vec<&str> = segments.filter(|name| !["src", "mod"].contains(name)).collect();
        if module != ["lib"] {
            let complaints = complaints(&fs::read_to_string(&file).unwrap(), &module.join("::"));
            found.extend(complaints.iter().map(|text| format!("{}: {text}", file.display())));
        }
    }
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[test]
fn each_wrong_way_is_noticed() {
    for (module, source, complaint) in [
        ("runtime::op", "use crate::model::Model;", "model::Model is in a higher layer"),
        ("machine", "use crate::{runtime::Id, Trace};", "Trace goes through the crate's root"),
        ("engines::loom", "use super::hunt::Hunt;", "engines::hunt::Hunt is in another engine"),
    ] {
        assert_eq!(complaints(source, module), [complaint]);
    }
}
