//! A git diff, file by file, and the part of it that fits in a prompt.

/// One file's part of a diff.
pub(crate) struct File<'a> {
    pub path: String,
    /// Differs from `path` after a rename.
    pub old_path: String,
    pub text: &'a str,
    /// Where `text` begins in the whole diff, from 1.
    pub first_line: usize,
}

impl<'a> File<'a> {
    fn new(text: &'a str, first_line: usize) -> Self {
        let field = |name: &str| header(text).find_map(|line| line.strip_prefix(name)).map(unquote);
        let side = |name: &str| {
            let path = field(name).filter(|path| path != "/dev/null")?;
            Some(path.split_once('/').map_or(path.clone(), |(_, path)| path.to_owned()))
        };
        // With no hunks, only the first line has the path: twice, so it is the second half.
        let repeated = || {
            let both = text.lines().next()?.strip_prefix("diff --git ")?;
            Some(unquote(both.get(both.len() / 2 + 1..)?).split_once('/')?.1.to_owned())
        };
        let path = (field("rename to ").or_else(|| side("+++ ")).or_else(|| side("--- ")))
            .or_else(repeated)
            .unwrap_or_default();
        Self {
            old_path: field("rename from ").unwrap_or_else(|| path.clone()),
            path,
            text,
            first_line,
        }
    }

    pub fn is_deleted(&self) -> bool {
        header(self.text).any(|line| line.starts_with("deleted file"))
    }

    pub fn is_new(&self) -> bool {
        header(self.text).any(|line| line.starts_with("new file"))
    }

    /// The lines added (`+`) or removed (`-`), without the sign.
    pub fn lines(&self, sign: char) -> impl Iterator<Item = &'a str> {
        let hunks = self.text.lines().skip_while(|line| !line.starts_with("@@"));
        hunks.filter_map(move |line| line.strip_prefix(sign))
    }

    fn is_generated(&self) -> bool {
        [
            ".lock",
            "-lock.json",
            "-lock.yaml",
            "go.sum",
            ".min.js",
            ".min.css",
            ".map",
            ".snap",
            ".svg",
        ]
        .iter()
        .any(|ending| self.path.ends_with(ending))
    }
}

fn header(text: &str) -> impl Iterator<Item = &str> {
    text.lines().take_while(|line| !line.starts_with("@@"))
}

/// Undoes git's C-style quoting of unusual paths.
fn unquote(path: &str) -> String {
    let path = path.trim_end_matches('\t');
    let Some(mut rest) = path.strip_prefix('"').and_then(|it| it.strip_suffix('"')) else {
        return path.to_owned();
    };
    let mut bytes = Vec::new();
    while let Some((before, after)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        let (byte, length) = match after.get(..3).and_then(|it| u8::from_str_radix(it, 8).ok()) {
            Some(byte) => (byte, 3),
            None if after.starts_with(['"', '\\']) => (after.as_bytes()[0], 1),
            None => (b'\\', 0),
        };
        bytes.push(byte);
        rest = &after[length..];
    }
    String::from_utf8_lossy(&bytes).into_owned() + rest
}

pub(crate) fn files(diff: &str) -> Vec<File<'_>> {
    let starts = diff.match_indices("\ndiff --git ").map(|(at, _)| at + 1);
    let bounds: Vec<_> = [0].into_iter().chain(starts).chain([diff.len()]).collect();
    let mut line = 1;
    (bounds.windows(2).map(|pair| &diff[pair[0]..pair[1]]))
        .map(|text| {
            let file = File::new(text, line);
            line += text.matches('\n').count();
            file
        })
        .filter(|file| !file.text.trim().is_empty())
        .collect()
}

/// How many bytes of each file to show, `budget` in all. Whole files come first, written ones before
/// generated and small before large; what is left goes to the beginning of one more.
pub(crate) fn fit(files: &[File<'_>], mut budget: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..files.len()).collect();
    order.sort_by_key(|at| (files[*at].is_generated(), files[*at].text.len()));
    let mut shown = vec![0; files.len()];
    for at in order {
        let text = files[at].text;
        if text.len() > budget {
            shown[at] =
                text[..text.floor_char_boundary(budget)].rfind('\n').map_or(0, |end| end + 1);
            break;
        }
        shown[at] = text.len();
        budget -= text.len();
    }
    shown
}
