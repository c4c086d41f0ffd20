//! Paths as strings, whatever their bytes.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

/// A byte that is not UTF-8 is written as the private-use character this far above it.
const ESCAPE_BASE: u32 = 0x10FF00;

fn escape(byte: u8) -> char {
    char::from_u32(ESCAPE_BASE + u32::from(byte)).expect("the last plane ends at U+10FFFF")
}

fn unescape(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(ESCAPE_BASE)?).ok().filter(|b| !b.is_ascii())
}

pub(crate) fn decode(bytes: &[u8]) -> String {
    let mut path = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match unescape(character) {
                Some(_) => path.extend(character.to_string().bytes().map(escape)),
                None => path.push(character),
            }
        }
        path.extend(chunk.invalid().iter().copied().map(escape));
    }
    path
}

pub(crate) fn encode(path: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(path.len());
    for character in path.chars() {
        match unescape(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

/// The file name that a path from this crate stands for. The two differ only for names that are
/// not UTF-8, whose stray bytes are written as the characters U+10FF80 to U+10FFFF.
pub fn path_on_disk(path: &str) -> PathBuf {
    OsString::from_vec(encode(path)).into()
}

/// Input for git's `-z` options.
pub(crate) fn nul_terminated(paths: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| encode(path.as_ref()).into_iter().chain([0])).collect()
}

/// The records in the output of git's `-z` options.
pub(crate) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

/// The folder, which is empty at the top, and the name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The folders that lead to `path`, outermost first, without the top.
pub(crate) fn ancestors(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

/// Whether this is a half-written file of wf's own.
pub(crate) fn is_leftover(path: &str) -> bool {
    split(path).1.starts_with(wf_base::file::TEMP_PREFIX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back() {
        for name in [&b"caf\xE9/\xFF\xF4\x8F"[..], "\u{10FFE9}\u{10FF41}".as_bytes(), b"a\\b\n"] {
            assert_eq!(encode(&decode(name)), name);
        }
        assert_eq!(decode("로그인 \\351".as_bytes()), "로그인 \\351");
    }
}
