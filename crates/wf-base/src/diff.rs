//! A git diff, file by file.

/// One file's part of a diff.
pub struct File<'a> {
    /// Where the file is, or was before it was deleted.
    pub path: String,
    /// Differs from `path` after a rename.
    pub old_path: String,
    /// The header and the hunks.
    pub text: &'a str,
    /// Where `text` begins in the whole diff, from 1.
    pub first_line: usize,
}

impl<'a> File<'a> {
    fn new(text: &'a str, first_line: usize) -> Self {
        let path = header_field(text, "rename to ")
            .or_else(|| path_of_side(text, "+++ "))
            .or_else(|| path_of_side(text, "--- "))
            .or_else(|| path_in_first_line(text))
            .unwrap_or_default();
        let old_path = header_field(text, "rename from ").unwrap_or_else(|| path.clone());
        Self { path, old_path, text, first_line }
    }

    /// Whether the diff deletes the file.
    pub fn is_deleted(&self) -> bool {
        header(self.text).any(|line| line.starts_with("deleted file"))
    }

    /// Whether the diff creates the file.
    pub fn is_new(&self) -> bool {
        header(self.text).any(|line| line.starts_with("new file"))
    }

    /// The lines added (`+`) or removed (`-`), without the sign.
    pub fn lines(&self, sign: char) -> impl Iterator<Item = &'a str> {
        self.hunks().filter_map(move |line| line.strip_prefix(sign))
    }

    /// The lines from the first `@@` on.
    pub fn hunks(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.text.lines().skip_while(|line| !line.starts_with("@@"))
    }
}

fn header(text: &str) -> impl Iterator<Item = &str> {
    text.lines().take_while(|line| !line.starts_with("@@"))
}

fn header_field(text: &str, name: &str) -> Option<String> {
    header(text).find_map(|line| line.strip_prefix(name)).map(unquote)
}

/// The path on the `+++` or `---` line, without git's `a/` or `b/`.
fn path_of_side(text: &str, side: &str) -> Option<String> {
    let path = header_field(text, side)?;
    if path == "/dev/null" {
        return None;
    }
    Some(path.split_once('/').map_or(&*path, |(_, unprefixed)| unprefixed).to_owned())
}

/// With no hunks, only the first line has the path. It has it twice, so each copy is half of it.
fn path_in_first_line(text: &str) -> Option<String> {
    let both = text.lines().next()?.strip_prefix("diff --git ")?;
    let second = unquote(both.get(both.len() / 2 + 1..)?);
    let (_, unprefixed) = second.split_once('/')?;
    Some(unprefixed.to_owned())
}

/// Undoes git's C-style quoting of unusual paths.
fn unquote(path: &str) -> String {
    let path = path.trim_end_matches('\t');
    let Some(mut rest) = path.strip_prefix('"').and_then(|it| it.strip_suffix('"')) else {
        return path.to_owned();
    };
    let mut bytes = Vec::new();
    while let Some((before, escape)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        if let Some(byte) = escape.get(..3).and_then(|octal| u8::from_str_radix(octal, 8).ok()) {
            bytes.push(byte);
            rest = &escape[3..];
        } else if escape.starts_with(['"', '\\']) {
            bytes.push(escape.as_bytes()[0]);
            rest = &escape[1..];
        } else {
            // A control character stays escaped, since the path is only ever shown.
            bytes.push(b'\\');
            rest = escape;
        }
    }
    String::from_utf8_lossy(&bytes).into_owned() + rest
}

/// The parts of `diff`, in its order.
pub fn files(diff: &str) -> Vec<File<'_>> {
    let mut ends: Vec<_> = diff.match_indices("\ndiff --git ").map(|(at, _)| at + 1).collect();
    ends.push(diff.len());
    let mut files = Vec::new();
    let mut start = 0;
    let mut line = 1;
    for end in ends {
        let text = &diff[start..end];
        if !text.trim().is_empty() {
            files.push(File::new(text, line));
        }
        line += text.matches('\n').count();
        start = end;
    }
    files
}
