//! The project's paths that a text names.

use std::collections::HashSet;
use std::path::Path;

use relative_path::RelativePath;
use wf_base::Project;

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
    let mut tried_words = HashSet::new();
    let mut paths = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        if let Some((quoted, after_quotes)) = split_quoted(rest)
            && let Some(path) = existing_path(project, quoted)
        {
            paths.push(path);
            rest = after_quotes;
        } else if is_separator(first) {
            rest = &rest[first.len_utf8()..];
        } else {
            let word = first_word(rest);
            // Trying a word costs system calls, so a repeated word is not tried again.
            if tried_words.insert(word) {
                paths.extend(path_in_word(project, word));
            }
            rest = &rest[word.len()..];
        }
    }
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.clone()));
    paths
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || "\"'`,;|&<>=“”‘’「」『』（）、。，：；".contains(character)
}

fn first_word(text: &str) -> &str {
    let word = &text[..text.find(is_separator).unwrap_or(text.len())];
    // The text and the target of a Markdown link are two words.
    match word.find("](") {
        Some(bracket) => &word[..=bracket],
        None => word,
    }
}

/// If `text` begins with a quote, returns what is inside the quotes and what follows them.
fn split_quoted(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix(['"', '\'', '`'])?;
    let quote = text.as_bytes()[0];
    let length = inside.bytes().take(MAX_PATH_BYTES).position(|byte| byte == quote)?;
    Some((&inside[..length], &inside[length + 1..]))
}

fn path_in_word(project: &Project, word: &str) -> Option<String> {
    if word.len() > MAX_PATH_BYTES || word.contains("://") {
        return None;
    }
    // A line number or an anchor may follow the path.
    let word = word.split([':', '#']).next()?;
    let is_wrapping = |c: char| "()[]{}*!?".contains(c);
    let unwrapped = word
        .trim_end_matches(|c| is_wrapping(c) || c == '.')
        .trim_start_matches(|c| is_wrapping(c) || c == '@');
    // Korean, Japanese and Chinese put no space between a name and the words around it.
    let without_words_after = unwrapped.trim_end_matches(|c: char| !c.is_ascii());
    let without_words_around = without_words_after.trim_start_matches(|c: char| !c.is_ascii());

    let mut readings = vec![word, unwrapped, without_words_after, without_words_around];
    readings.dedup();
    for reading in readings {
        let Some(path) = existing_path(project, reading) else { continue };
        // In prose, "test" is a word even if there is such a folder, so a folder needs a slash.
        if !path.ends_with('/') || reading.contains('/') {
            return Some(path);
        }
    }
    // If the rest begins so, what was cut from the start was a folder's or the file's own name.
    if without_words_around.starts_with(['/', '.']) {
        new_file_path(project, without_words_after)
    } else {
        new_file_path(project, without_words_around)
    }
}

/// The path of the file or folder that `text` names, if there is one. A folder ends in `/`.
fn existing_path(project: &Project, text: &str) -> Option<String> {
    let path = from_root(project, text)?;
    let metadata = project.root.join(&path).metadata().ok()?;
    if metadata.is_dir() { Some(path + "/") } else { Some(path) }
}

/// The path that `text` names, if it looks like a file that is yet to be written.
fn new_file_path(project: &Project, text: &str) -> Option<String> {
    let path = from_root(project, text)?;
    let (stem, extension) = path.rsplit_once('.')?;
    let is_shell_syntax = path.contains(['*', '$', '{', '?']) || path.starts_with(['-', '~']);
    if extension.contains('/') || is_shell_syntax || !has_balanced_brackets(&path) {
        return None;
    }
    let has_known_extension = is_listed(EXTENSIONS, extension);
    let is_file = match path.split_once('/') {
        // Inside a folder that exists, anything that looks like an extension will do.
        Some((first_part, _)) if project.root.join(first_part).is_dir() => {
            extension.starts_with(char::is_alphabetic)
                && extension.chars().all(char::is_alphanumeric)
        }
        Some((first_part, _)) => {
            let is_host = first_part.trim_start_matches('.').contains('.');
            has_known_extension && !is_host
        }
        None => has_known_extension && !stem.is_empty() && !is_listed(NOT_FILES, &path),
    };
    if is_file { Some(path) } else { None }
}

fn has_balanced_brackets(text: &str) -> bool {
    let count = |bracket: char| text.matches(bracket).count();
    count('(') == count(')') && count('[') == count(']')
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Returns `None` for the root itself, for what is outside it, and for git's own files.
fn from_root(project: &Project, text: &str) -> Option<String> {
    let text = text.replace('\\', "/");
    let relative = if text.starts_with('/') {
        Path::new(&text).strip_prefix(&project.root).ok()?.to_str()?
    } else {
        &text
    };
    let path = RelativePath::new(relative).normalize();
    let is_inside = !matches!(path.iter().next(), None | Some(".." | ".git"));
    is_inside.then(|| path.into_string())
}
