//! The project's paths that a text names.

use std::collections::HashSet;
use std::path::Path;

use wf_state::Project;

const MAX_PATH_BYTES: usize = 512;

/// Extensions that make a word a file name even though there is no such file yet.
const EXTENSIONS: &str = "astro bash c cc cfg cjs cpp cs css csv dart ex exs go gradle graphql h \
    hpp html ini java js json jsonc jsx kt kts lock lua md mdx mjs mts php prisma proto py rb rs \
    rst scala scss sh sql svelte svg swift tf toml ts tsx txt vue xml yaml yml zig";

/// Names that are spelled like files.
const NOT_FILES: &str = "angular.js chart.js d3.js express.js nest.js next.js node.js nuxt.js \
    react.js req.json res.json response.json three.js vue.js";

/// The paths that a task, plan or shell command names, in order and each once: files and folders
/// that exist, and what looks like a new file. A folder ends in `/`.
pub fn mentioned_paths(project: &Project, text: &str) -> Vec<String> {
    let mut tried = HashSet::new();
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let quoted = quoted_at(rest).and_then(|inner| {
            Some((existing(project, inner, true)?, inner.len() + 2 * first.len_utf8()))
        });
        let (path, length) = match quoted {
            Some((path, length)) => (Some(path), length),
            None if is_separator(first) => (None, first.len_utf8()),
            None => {
                let word = &rest[..rest.find(is_separator).unwrap_or(rest.len())];
                // The text and the target of a Markdown link are two words.
                let word = word.find("](").map_or(word, |at| &word[..=at]);
                (tried.insert(word).then(|| path_in(project, word)).flatten(), word.len())
            }
        };
        found.extend(path.filter(|path| seen.insert(path.clone())));
        rest = &rest[length..];
    }
    found
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || "\"'`,;|&<>=“”‘’「」『』（）、。，：；".contains(character)
}

/// What is inside the quotes that `text` begins with.
fn quoted_at(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|first| "\"'`".contains(*first))?;
    let length = text.bytes().skip(1).take(MAX_PATH_BYTES).position(|byte| byte == quote as u8)?;
    Some(&text[1..=length])
}

fn path_in(project: &Project, word: &str) -> Option<String> {
    if word.len() > MAX_PATH_BYTES || word.contains("://") {
        return None;
    }
    // Without a line number or an anchor.
    let word = word.split([':', '#']).next()?;
    let is_wrapping = |c: char| "()[]{}*!?".contains(c);
    let bare = word.trim_end_matches(|c| is_wrapping(c) || c == '.');
    let bare = bare.trim_start_matches(|c| is_wrapping(c) || c == '@');
    // Korean, Japanese and Chinese put no space between a name and the words around it.
    let tail_cut = bare.trim_end_matches(|c: char| !c.is_ascii());
    let both_cut = tail_cut.trim_start_matches(|c: char| !c.is_ascii());
    let mut readings = vec![word, bare, tail_cut, both_cut];
    readings.dedup();
    let exists = readings.iter().find_map(|reading| existing(project, reading, false));
    let new = if both_cut.starts_with(['/', '.']) { tail_cut } else { both_cut };
    exists.or_else(|| plausible(project, new))
}

/// In prose, "test" is a word even if there is such a folder, so a folder needs a slash or quotes.
fn existing(project: &Project, text: &str, is_quoted: bool) -> Option<String> {
    let path = from_root(project, text)?;
    if !project.root.join(&path).metadata().ok()?.is_dir() {
        return Some(path);
    }
    (is_quoted || text.contains('/')).then(|| path + "/")
}

fn plausible(project: &Project, text: &str) -> Option<String> {
    let path = from_root(project, text)?;
    let listed = |list: &str, word: &str| list.split(' ').any(|it| it.eq_ignore_ascii_case(word));
    let (stem, extension) = path.rsplit_once('.').filter(|(_, last)| !last.contains('/'))?;
    let is_known = listed(EXTENSIONS, extension);
    let is_balanced =
        |(open, close)| path.matches::<char>(open).count() == path.matches::<char>(close).count();
    let is_file = match path.split_once('/') {
        _ if path.contains(['*', '$', '{', '?']) || path.starts_with(['-', '~']) => false,
        _ if ![('(', ')'), ('[', ']')].into_iter().all(is_balanced) => false,
        Some((top, _)) if project.root.join(top).is_dir() => {
            extension.starts_with(char::is_alphabetic)
                && extension.chars().all(char::is_alphanumeric)
        }
        // A first part with a dot inside is a host.
        Some((top, _)) => is_known && !top.trim_start_matches('.').contains('.'),
        None => is_known && !stem.is_empty() && !listed(NOT_FILES, &path),
    };
    is_file.then_some(path)
}

/// `None` for the root itself, for what is outside it, and for git's own files.
fn from_root(project: &Project, text: &str) -> Option<String> {
    let text = text.replace('\\', "/");
    let relative = match text.starts_with('/') {
        true => Path::new(&text).strip_prefix(&project.root).ok()?.to_str()?,
        false => &text,
    };
    let mut parts = Vec::new();
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    (*parts.first()? != ".git").then(|| parts.join("/"))
}
