use crate::support::Sandbox;
use std::path::Path;

/// Runs each line of each `sh` block, page by page. A line may end with `# exits N`.
#[test]
fn the_commands_of_the_manual_work() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut commands = 0;
    for page in pages.filter(|path| path.is_file()).chain([root.join("README.md")]) {
        let (text, sandbox) = (std::fs::read_to_string(&page).unwrap(), Sandbox::new());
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
