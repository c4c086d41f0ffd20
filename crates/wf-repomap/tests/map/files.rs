use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

fn sorted(mut files: Vec<String>) -> Vec<String> {
    files.sort();
    files
}

#[test]
fn a_bad_file_costs_only_itself() {
    let project = Project::new(&[("good.py", "def good(): pass"), ("new\nline.py", "x = 1")]);
    project.write("huge.c", "int a;\n".repeat(1 << 20));
    project.write("video.ts", b"G@\x00\x10\x00\xFF\x00\x00");
    symlink(".", project.root.join("loop")).unwrap();
    symlink("self.py", project.root.join("self.py")).unwrap();
    assert!(Command::new("mkfifo").arg(project.root.join("pipe.py")).status().unwrap().success());
    for _cold_then_warm in 0..2 {
        let map = project.overview();
        assert_eq!(map.files, ["good.py"]);
        let skipped: Vec<_> = map.skipped.iter().map(|(path, why)| (&**path, &**why)).collect();
        let expected = [
            ("huge.c", "it is larger than 4 MiB"),
            ("new line.py", "its name is not printable text"),
            ("video.ts", "it is not text"),
        ];
        assert_eq!(skipped, expected);
    }
}

#[test]
fn files_as_people_save_them_are_read() {
    let project = Project::new(&[("bom.py", "\u{FEFF}\r\ndef found(a,\r\n  b): pass\r\n")]);
    project.write("latin1.py", b"# caf\xE9\ndef found(a, b): pass");
    let utf16 = "\u{FEFF}\ndef found(a, b): pass".encode_utf16().flat_map(u16::to_le_bytes);
    project.write("utf16.py", utf16.collect::<Vec<_>>());
    project.write("run", "#!/usr/bin/env python3\ndef found(a, b): pass");
    fs::set_permissions(project.root.join("run"), PermissionsExt::from_mode(0o755)).unwrap();
    let text = project.overview().text;
    assert_eq!(text.matches("\n 2 def found(a, b)\n").count(), 4, "{text}");
}

#[test]
fn values_and_escape_codes_stay_out_of_the_map() {
    let code = "API_KEY = 'hunter2'\ndef paint(red='\u{1b}[31m'): pass\n";
    let text = Project::new(&[("a.py", code)]).overview().text;
    assert_eq!(text, "a.py\n 1 API_KEY\n 2 def paint(red='')\n");
}

#[test]
fn ignored_files_are_left_out_with_or_without_a_repository() {
    let project = Project::new(&[
        (".gitignore", "made/\n"),
        ("made/a.py", ""),
        ("node_modules/b/b.js", ""),
        ("pkg/made/c.py", ""),
        ("pkg/kept.py", ""),
        ("top.py", ""),
        ("README.md", ""),
    ]);
    assert_eq!(sorted(project.overview().files), ["pkg/kept.py", "top.py"]);
    project.commit("Start");
    assert_eq!(sorted(project.overview().files), ["pkg/kept.py", "top.py"]);
    let package = project.root.join("pkg");
    assert_eq!(map(Request { root: &package, ..project.request() }).files, ["kept.py"]);
}

#[test]
fn an_empty_folder_has_an_empty_map_and_a_missing_one_is_an_error() {
    let project = Project::new(&[]);
    assert_eq!(project.overview().text, "");
    assert_eq!(project.ask("anything").text, "");
    let missing = project.root.join("missing");
    let error = wf_repomap::map(&Request { root: &missing, ..project.request() }).unwrap_err();
    assert!(error.to_string().starts_with(&format!("cannot map {}", missing.display())));
}
