//! Pages that are made from the program. `WF_UPDATE_DOCS=1 cargo test docs` rewrites them.

use std::fs;
use std::process::Command;

use wf_state::settings::{KEYS, schema};

use crate::terminal::{WF, checkout};

#[track_caller]
fn assert_current(path: &str, make: impl FnOnce(&str) -> String) {
    let file = checkout().join(path);
    let stored = fs::read_to_string(&file).unwrap_or_default();
    let wanted = make(&stored);
    if std::env::var_os("WF_UPDATE_DOCS").is_some() {
        return fs::write(file, wanted).unwrap();
    }
    assert!(stored == wanted, "{path} is out of date; run `WF_UPDATE_DOCS=1 cargo test docs`");
}

/// `stored` up to and including the line `marker`, then `generated`.
fn after(marker: &str, stored: &str, generated: &str) -> String {
    format!("{}{marker}\n{generated}", stored.split_once(marker).unwrap().0)
}

/// The paragraphs of a command's help. What every command has is said only for `wf` itself.
fn own_help(path: &[&str]) -> Vec<String> {
    let output = Command::new(WF).args(path).arg("-h").env_clear().env("COLUMNS", "100").output();
    let help = String::from_utf8(output.unwrap().stdout).unwrap();
    let paragraphs = help.trim_end().split("\n\n");
    if path.is_empty() {
        return paragraphs.map(str::to_owned).collect();
    }
    let without_help = |paragraph: &str| {
        let is_about_help = |line: &str| line.starts_with("  -h,") || line.starts_with("  help ");
        paragraph.lines().filter(|line| !is_about_help(line)).collect::<Vec<_>>().join("\n")
    };
    paragraphs
        .map(without_help)
        .filter(|paragraph| paragraph != "Options:" && !paragraph.starts_with("Global options"))
        .collect()
}

fn reference(path: &[&str]) -> String {
    let own = own_help(path);
    let commands = own.iter().filter_map(|paragraph| paragraph.strip_prefix("Commands:\n"));
    let names = commands.flat_map(str::lines).filter(|line| !line.starts_with("   "));
    let names =
        names.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let inner: String = names.map(|name| reference(&[path, &[name]].concat())).collect();
    let level = if path.len() > 1 { "###" } else { "##" };
    format!(
        "\n{level} {}\n\n```text\n{}\n```\n{inner}",
        [&["wf"], path].concat().join(" "),
        own.join("\n\n")
    )
}

#[test]
fn the_command_reference_is_current() {
    let marker = "<!-- The rest is made from --help. -->";
    assert_current("docs/cli.md", |stored| after(marker, stored, &reference(&[])));
}

#[test]
fn the_settings_table_and_schema_are_current() {
    let rows = KEYS.iter().map(|key| {
        let default = Some(key.default_value()).filter(|value| !value.is_null());
        let default = default.map_or("unset".to_owned(), |value| format!("`{value}`"));
        format!("| `{}` | {default} | {} | {} |\n", key.name, key.accepts(), key.about)
    });
    let table = format!(
        "\n| Key | Default | Takes | Meaning |\n|---|---|---|---|\n{}",
        rows.collect::<String>()
    );
    let marker = "<!-- The table is made from the program. -->";
    assert_current("docs/settings.md", |stored| after(marker, stored, &table));
    assert_current("docs/settings.schema.json", |_| format!("{:#}\n", schema()));
}
