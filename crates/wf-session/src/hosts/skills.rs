//! Claude Code's skills. It runs the commands in one's text as it loads it, and calls no hook for them.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

/// The commands of each skill that `name` may mean in `cwd`. It is none if no such skill is found.
pub fn commands_of(name: &str, cwd: &Path, home: &Path) -> Option<String> {
    let name = name.trim().trim_start_matches('/');
    let mut places = Vec::from_iter(cwd.ancestors().map(|it| (it.join(".claude"), name)));
    places.push((home.to_owned(), name));
    for (plugin, folder) in plugins(home) {
        places.push((folder, name.strip_prefix(&format!("{plugin}:")).unwrap_or(name)));
    }
    let files = places.iter().flat_map(|(folder, name)| {
        let name = name.replace(':', "/");
        [format!("skills/{name}/SKILL.md"), format!("commands/{name}.md")].map(|it| folder.join(it))
    });
    let texts = Vec::from_iter(files.filter_map(|file| fs::read_to_string(file).ok()));
    let commands = Vec::from_iter(texts.iter().flat_map(|text| commands_in(text)));
    (!texts.is_empty()).then(|| commands.join("\n"))
}

/// The name and the folder of each plugin that is installed.
fn plugins(home: &Path) -> Vec<(String, PathBuf)> {
    let list = fs::read(home.join("plugins/installed_plugins.json")).unwrap_or_default();
    let list: Value = serde_json::from_slice(&list).unwrap_or_default();
    let mut found = Vec::new();
    for (id, copies) in list["plugins"].as_object().into_iter().flatten() {
        let name = id.split('@').next().unwrap_or(id);
        let copies = copies.as_array().into_iter().flatten();
        let folders = copies.filter_map(|copy| copy["installPath"].as_str());
        found.extend(folders.map(|folder| (name.to_owned(), folder.into())));
    }
    found
}

/// A command is code after a `!` that begins a word, or a block of code whose language is `!`.
fn commands_in(text: &str) -> impl Iterator<Item = &str> {
    let spans = text.match_indices("!`").filter_map(|(at, mark)| {
        let begins_word = text[..at].chars().next_back().is_none_or(char::is_whitespace);
        text[at + mark.len()..].split('`').next().filter(|_| begins_word)
    });
    spans.chain(text.split("```!").skip(1).filter_map(|rest| rest.split("```").next()))
}
