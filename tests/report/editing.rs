//! `report --render`: a page and a PDF of text that a student has edited.

use super::*;

const RENDER: &str = "report --render reports/report.pt-BR.md";

#[test]
#[ignore = "slow"]
fn unedited_text_gives_the_same_page_however_it_was_saved() {
    let text = written("report.pt-BR.md");
    let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let folder = Folder::with_report();
    for saved in [text.into(), windows.into_bytes(), utf16.collect()] {
        fs::write(folder.path("report.pt-BR.md"), saved).unwrap();
        fs::remove_file(folder.path("report.pt-BR.html")).unwrap();
        ended(folder.inside("report --render report.pt-BR.md"), 0);
        assert!(folder.read("report.pt-BR.html") == written("report.pt-BR.html"));
    }
}

fn with_a_new_section() -> Folder {
    let folder = Folder::with_report();
    fs::write(folder.path("nossa tela.gif"), "GIF").unwrap();
    let section = "\n## Divisão do trabalho\n\nAna escreveu.\n\n![A tela](nossa%20tela.gif)\n";
    folder.edit("report.pt-BR.md", "\n## Resumo", &format!("{section}\n## Resumo"));
    folder
}

#[test]
#[ignore = "slow"]
fn an_edit_reaches_the_page_and_the_contents() {
    let folder = with_a_new_section();
    let edited = folder.read("report.pt-BR.md");
    folder.run(RENDER, 0);

    assert!(folder.read("report.pt-BR.md") == edited);
    let page = folder.read("report.pt-BR.html");
    assert!(page.contains("<html lang=\"pt-BR\">") && page.contains("<p>Ana escreveu.</p>"));
    assert!(page.contains("<a href=\"#divis%C3%A3o-do-trabalho\">Divisão do trabalho</a>"));
    assert!(page.contains("<img alt=\"A tela\" src=\"data:image/gif;base64,R0lG\">"));
}

#[test]
#[ignore = "needs Chromium"]
fn an_edit_reaches_the_pdf() {
    let folder = with_a_new_section();
    folder.run(&format!("{RENDER} --pdf"), 0);
    let pdf = fs::read(folder.path("report.pt-BR.pdf")).unwrap();
    let pdf = String::from_utf8_lossy(&pdf);
    assert!(pdf.contains("o-do-trabalho [") && pdf.matches("/Type /Page\n").count() > 10);
    assert!(folder.run(RENDER, 0).contains("report.pt-BR.pdf has the earlier text"));
}

#[test]
#[ignore = "slow"]
fn what_cannot_be_rendered_is_refused_with_its_cause() {
    let folder = Folder::with_report();
    for (text, cause) in [
        ("# T\n\n![x](lost.png)", "line 3 shows the image lost.png, but it is missing"),
        ("![x](manifest.json)", "does not end in .svg"),
    ] {
        fs::write(folder.path("report.pt-BR.md"), text).unwrap();
        assert!(folder.run(RENDER, 2).contains(cause), "{cause}");
    }
    assert!(folder.read("report.pt-BR.html") == written("report.pt-BR.html"));

    fs::write(folder.path("mine.md"), "# Mine").unwrap();
    fs::write(folder.path("mine.html"), "mine").unwrap();
    for (file, cause) in [
        ("reports/mine.md", "mine.html was not written by riffle report"),
        ("reports/report.en.html", "takes a Markdown file"),
        ("reports/lost.md", "lost.md: it is missing"),
        ("elsewhere.md", "no manifest.json beside it"),
    ] {
        assert!(folder.run(&format!("report --render {file}"), 2).contains(cause), "{cause}");
    }
    assert_eq!(folder.read("mine.html"), "mine");
}

/// The browser is a script that tells which page it was given.
#[cfg(unix)]
#[test]
#[ignore = "slow"]
fn a_snap_is_given_a_visible_folder_in_the_home() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::with_report();
    let place = |name: &str| folder.0.path().join(name);
    let script = "#!/bin/sh\nfor page; do :; done\necho \"$page\" >&2\n";
    let wrapper = format!("{script}# exec /snap/bin/chromium\n");
    for (name, text) in [("snap", script), ("plain", script), ("wrapper", &wrapper)] {
        // Written by another process: a child of a parallel test could hold our handle open.
        let mut shell = Command::new("sh");
        shell.args(["-c", "printf %s \"$1\" > \"$0\""]).arg(place(name)).arg(text);
        assert!(shell.status().unwrap().success());
        fs::set_permissions(place(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    symlink(place("snap"), place("link")).unwrap();
    fs::create_dir(place("home")).unwrap();

    for (browser, is_snap) in [("link", true), ("wrapper", true), ("plain", false)] {
        let mut command = folder.command();
        command.args(RENDER.split(' ')).arg("--pdf");
        command.env("CHROME_PATH", place(browser)).env("HOME", place("home"));
        let error = ended(command.output().unwrap(), 2);
        assert!(error.contains("printed no PDF") && error.contains("report.html"), "{error}");
        assert_eq!(error.contains("/home/riffle-print-"), is_snap, "{error}");
    }
    assert_eq!(fs::read_dir(place("home")).unwrap().count(), 0);
}
