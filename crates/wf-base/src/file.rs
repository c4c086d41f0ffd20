//! Text as people save it, atomic writes and locks.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

use crate::clock::Stopwatch;

/// The largest file that [`read_text`] accepts.
pub const MAX_TEXT_BYTES: u64 = 16 << 20;

/// How the name of a file that is still being written begins. A crash can leave one behind.
pub const TEMP_PREFIX: &str = ".wf-tmp-";

/// A file that could not be read, understood or written.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// The system refused.
    #[error("cannot {verb} {}: {cause}", path.display())]
    Io {
        /// What was tried, such as "read".
        verb: &'static str,
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// The content is wrong at a known place.
    #[error("{}:{line}:{column}: {cause}", path.display())]
    Malformed {
        /// The file.
        path: PathBuf,
        /// Counted from 1.
        line: usize,
        /// Counted from 1.
        column: usize,
        /// What is wrong there.
        cause: String,
    },
}

impl FileError {
    /// An adapter for `map_err` that records what was tried on which file.
    pub fn io(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { verb, path: path.to_owned(), cause }
    }

    /// An error at the position that follows the text `before`.
    pub fn malformed(path: &Path, before: &str, cause: impl Into<String>) -> Self {
        Self::Malformed {
            path: path.to_owned(),
            line: before.matches('\n').count() + 1,
            column: before.rsplit('\n').next().map_or(0, |line| line.chars().count()) + 1,
            cause: cause.into(),
        }
    }
}

/// Reads a text file with [`decode`]; `None` if it does not exist.
pub fn read_text(path: &Path) -> Result<Option<String>, FileError> {
    let file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened.map_err(FileError::io("read", path))?,
    };
    read_text_from(file, path).map(Some)
}

/// Reads a stream with [`decode`], naming it `path` in errors.
pub fn read_text_from(reader: impl Read, path: &Path) -> Result<String, FileError> {
    let mut bytes = Vec::new();
    reader.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes).map_err(FileError::io("read", path))?;
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        let cause = format!("it is larger than the limit of {} MiB", MAX_TEXT_BYTES >> 20);
        return Err(FileError::io("read", path)(io::Error::other(cause)));
    }
    decode(&bytes, path)
}

/// Decodes UTF-8, or UTF-16 that has a byte order mark. The mark is dropped, and every line ending
/// becomes `\n`.
pub fn decode(bytes: &[u8], path: &Path) -> Result<String, FileError> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        let cause = "this is not UTF-8 or UTF-16 text; save it as UTF-8";
        return Err(FileError::malformed(path, before, cause));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Replaces `path` so that a reader, or a crash, sees the old content or the new and never a mix.
/// Missing folders are made; a symbolic link and the file's mode are kept.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let write = || {
        let staged = stage(&target, bytes)?;
        if let Ok(existing) = fs::metadata(&target) {
            staged.as_file().set_permissions(existing.permissions())?;
        }
        staged.persist(&target)?;
        Ok(())
    };
    write().map_err(FileError::io("write", path))
}

/// Like [`write_atomic`], but returns false and changes nothing if `path` exists.
pub fn write_new(path: &Path, bytes: &[u8]) -> Result<bool, FileError> {
    let staged = stage(path, bytes).map_err(FileError::io("write", path))?;
    match staged.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(failed) => Err(FileError::io("write", path)(failed.error)),
    }
}

fn stage(target: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut staged = tempfile::Builder::new()
        .prefix(TEMP_PREFIX)
        .permissions(fs::Permissions::from_mode(0o666))
        .tempfile_in(make_parent(target)?)?;
    staged.as_file_mut().write_all(bytes)?;
    staged.as_file().sync_data()?;
    Ok(staged)
}

fn make_parent(path: &Path) -> io::Result<&Path> {
    let parent = path.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."));
    fs::create_dir_all(parent)?;
    Ok(parent)
}

/// An exclusive lock on a file. The system releases it when the process ends, however it ends.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// Waits up to `patience` for the lock; `None` if another process still has it.
    pub fn try_for(path: &Path, patience: Duration) -> Result<Option<Self>, FileError> {
        let attempt = || {
            let mut stopwatch = Stopwatch::start();
            make_parent(path)?;
            let file = OpenOptions::new().create(true).append(true).open(path)?;
            loop {
                match file.try_lock() {
                    Ok(()) => return Ok(Some(Self(file))),
                    Err(TryLockError::Error(error)) => return Err(error),
                    Err(TryLockError::WouldBlock) if stopwatch.elapsed() >= patience => {
                        return Ok(None);
                    }
                    Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
                }
            }
        };
        attempt().map_err(FileError::io("lock", path))
    }

    /// Takes a lock that others hold only briefly.
    pub fn acquire(path: &Path) -> Result<Self, FileError> {
        Self::try_for(path, Duration::from_secs(30))?.ok_or_else(|| {
            let cause = "another wf process has held it for 30 seconds; end it or try again";
            FileError::io("lock", path)(io::Error::other(cause))
        })
    }

    /// Whether a live process has the lock. Needs no write access.
    pub fn is_held(path: &Path) -> bool {
        File::open(path)
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while another thread's forked child still shares the descriptor.
        let _ = self.0.unlock();
    }
}

/// Removes a temporary folder, with any parts that an overlay or a build tool has left with no
/// permissions. A failure is only logged.
pub fn remove_folder_by_force(folder: &Path) {
    if fs::remove_dir_all(folder).is_ok() {
        return;
    }
    open_up(folder);
    if let Err(error) = fs::remove_dir_all(folder) {
        log::warn!("cannot remove {}: {error}", folder.display());
    }
}

fn open_up(folder: &Path) {
    let _ = fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            open_up(&entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_encoding_reads_the_same() {
        let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| -> Vec<u8> {
            text.encode_utf16().flat_map(unit).collect()
        };
        for saved in [
            "a\n로그인 🔴\n".into(),
            "\u{FEFF}a\r\n로그인 🔴\r".into(),
            utf16("\u{FEFF}a\r\n로그인 🔴\r\n", u16::to_le_bytes),
            utf16("\u{FEFF}a\n로그인 🔴\n", u16::to_be_bytes),
        ] {
            assert_eq!(decode(&saved, Path::new("f")).unwrap(), "a\n로그인 🔴\n");
        }
    }

    #[test]
    fn another_encoding_is_refused_with_its_place() {
        let error = decode(b"one\ncaf\xE9", Path::new("f")).unwrap_err();
        assert!(error.to_string().starts_with("f:2:4: this is not UTF-8"), "{error}");
    }

    #[test]
    fn a_rewrite_keeps_the_link_and_the_mode() {
        let dir = tempfile::tempdir().unwrap();
        let real = dir.path().join("sub/real");
        let link = dir.path().join("link");
        assert!(write_new(&real, b"one").unwrap());
        assert!(!write_new(&real, b"lost").unwrap());
        fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
        std::os::unix::fs::symlink(&real, &link).unwrap();
        write_atomic(&link, b"two").unwrap();
        assert_eq!(fs::read(&real).unwrap(), b"two");
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o600);
    }

    #[test]
    fn a_lock_excludes_others_until_dropped() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("lock");
        let lock = Lock::acquire(&path).unwrap();
        assert!(Lock::is_held(&path));
        assert!(Lock::try_for(&path, Duration::ZERO).unwrap().is_none());
        drop(lock);
        assert!(!Lock::is_held(&path));
    }
}
