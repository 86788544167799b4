//! Compares the `phrase!`, `plural!` and `tell!` calls in the source with the files of `locales/`.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// The template of a `phrase!`, or the singular and the plural of a `plural!`.
type Templates = Vec<String>;

struct Entry {
    file: PathBuf,
    english: Templates,
    translated: Templates,
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() { files.extend(files_under(&path)) } else { files.push(path) }
    }
    files.sort();
    files
}

fn string_in(token: TokenTree) -> Option<String> {
    let TokenTree::Literal(literal) = token else { return None };
    Some(litrs::StringLit::parse(literal.to_string()).ok()?.value().to_owned())
}

/// The calls in `tokens`, except those in a module called `tests`.
fn calls_in(tokens: TokenStream) -> Vec<Templates> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut calls = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else { continue };
        let before = tokens[index.saturating_sub(2)..index].iter();
        let before = before.filter(|token| !matches!(token, TokenTree::Group(_)));
        let templates = match before.map(TokenTree::to_string).collect::<String>().as_str() {
            "modtests" => continue,
            "phrase!" | "tell!" => 1,
            "plural!" => 2,
            _ => 0,
        };
        let call: Templates =
            group.stream().into_iter().filter_map(string_in).take(templates).collect();
        // A macro that passes its arguments on to `phrase!` has no template of its own.
        if !call.is_empty() {
            calls.push(call);
        }
        calls.extend(calls_in(group.stream()));
    }
    calls
}

/// Each phrase, with the first file that has it.
fn phrases_in_the_source() -> BTreeMap<Templates, PathBuf> {
    let mut phrases = BTreeMap::new();
    for path in
        ["src", "models", "crates"].iter().flat_map(|folder| files_under(&root().join(folder)))
    {
        if path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs") {
            for call in calls_in(fs::read_to_string(&path).unwrap().parse().unwrap()) {
                phrases.entry(call).or_insert_with(|| path.strip_prefix(root()).unwrap().into());
            }
        }
    }
    phrases
}

fn entries_in(path: &Path) -> Vec<Entry> {
    let file = polib::po_file::parse(path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    let entries = file.messages().map(|entry| {
        let english = [entry.msgid()].into_iter().chain(entry.msgid_plural());
        let translated = match entry.msgstr() {
            Ok(template) => vec![template.to_owned()],
            Err(_) => entry.msgstr_plural().unwrap().clone(),
        };
        Entry { file: path.into(), english: english.map(str::to_owned).collect(), translated }
    });
    entries.collect()
}

fn names_in(template: &str) -> BTreeSet<&str> {
    template.split('{').skip(1).map(|rest| rest.split_once('}').map_or("", |it| it.0)).collect()
}

/// A singular may spell out its number, or give it where English spells it out.
fn is_well_filled(entry: &Entry) -> bool {
    let wanted = names_in(entry.english.last().unwrap());
    let fits = |(form, template): (usize, &String)| {
        let mut names = names_in(template);
        if entry.english.len() == 2 && form == 0 {
            names.insert("count");
        }
        !template.is_empty() && names == wanted
    };
    entry.translated.len() == entry.english.len() && entry.translated.iter().enumerate().all(fits)
}

fn blank_entry(english: &Templates, source: &Path) -> String {
    let source = source.display();
    match &english[..] {
        [one, other] => format!(
            "#: {source}\nmsgid {one:?}\nmsgid_plural {other:?}\nmsgstr[0] \"\"\nmsgstr[1] \"\"\n"
        ),
        _ => format!("#: {source}\nmsgid {:?}\nmsgstr \"\"\n", english[0]),
    }
}

fn faults(phrases: &BTreeMap<Templates, PathBuf>, entries: &[Entry]) -> Vec<String> {
    let mut faults = Vec::new();
    let mut seen = BTreeMap::new();
    for entry in entries {
        let first = *seen.entry(&entry.english).or_insert(entry);
        let fault = if !phrases.contains_key(&entry.english) {
            "is stale".to_owned()
        } else if !is_well_filled(entry) {
            "is empty, or has other {names} than its English".to_owned()
        } else if first.translated != entry.translated {
            format!("differs from the entry in {}", first.file.display())
        } else {
            continue;
        };
        faults.push(format!("{}: {:?} {fault}", entry.file.display(), entry.english[0]));
    }
    let mut missing: Vec<_> = phrases.iter().filter(|(it, _)| !seen.contains_key(it)).collect();
    missing.sort_by_key(|&(_, source)| source);
    faults.extend(missing.into_iter().map(|(english, source)| blank_entry(english, source)));
    faults
}

#[test]
fn every_language_has_exactly_the_phrases_of_the_source() {
    let phrases = phrases_in_the_source();
    let mut report = String::new();
    for language in ["pt", "pt-BR"] {
        let files = files_under(&root().join("locales").join(language));
        let entries: Vec<Entry> = files.iter().flat_map(|path| entries_in(path)).collect();
        let faults = faults(&phrases, &entries);
        if !faults.is_empty() {
            report +=
                &format!("\nto mend or add in locales/{language}:\n\n{}\n", faults.join("\n"));
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
fn each_kind_of_fault_in_a_language_is_found() {
    let source = r#"phrase!("takes {card}", card = plural!(n, "a card", "{count} cards"));
                    mod tests { phrase!("only in a test"); }"#;
    let calls = calls_in(source.parse().unwrap());
    assert_eq!(calls, [vec!["takes {card}"], vec!["a card", "{count} cards"]]);

    let phrases = BTreeMap::from([(calls[0].clone(), PathBuf::from("a.rs"))]);
    let faults_of = |entries: &[[&str; 2]]| {
        let entries = entries.iter().map(|[english, translated]| Entry {
            file: "a.po".into(),
            english: vec![english.to_string()],
            translated: vec![translated.to_string()],
        });
        faults(&phrases, &entries.collect::<Vec<_>>()).concat()
    };
    let right = ["takes {card}", "pega {card}"];
    assert_eq!(faults_of(&[right]), "");
    assert_eq!(faults_of(&[]), "#: a.rs\nmsgid \"takes {card}\"\nmsgstr \"\"\n");
    assert!(faults_of(&[right, ["gone", "foi"]]).contains("\"gone\" is stale"));
    assert!(faults_of(&[["takes {card}", "pega {carta}"]]).contains("other {names}"));
    assert!(faults_of(&[right, ["takes {card}", "tira {card}"]]).contains("differs"));
}
