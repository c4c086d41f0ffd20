//! Mounts that only one child process sees. They need Linux with user namespaces.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::{Access, CWD, FileType, Mode};
use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_change};
use rustix::thread::UnshareFlags;

/// Gives this process mounts of its own. Call it only in a child, between fork and exec.
pub fn enter_private_namespace() -> io::Result<()> {
    let user = rustix::process::geteuid().as_raw();
    let group = rustix::process::getegid().as_raw();
    // Root needs no user namespace, and in one it would lose its access to other users' files.
    if unshare(UnshareFlags::NEWNS).is_err() {
        unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    }
    Ok(mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?)
}

/// Gives this process new namespaces.
#[expect(unsafe_code)]
pub fn unshare(flags: UnshareFlags) -> io::Result<()> {
    // SAFETY: only unsharing the table of descriptors is unsound, and no caller asks for that.
    Ok(unsafe { rustix::thread::unshare_unsafe(flags) }?)
}

/// Where something is mounted.
pub fn mount_points() -> io::Result<Vec<PathBuf>> {
    let table = fs::read("/proc/self/mounts")?;
    let mut points = Vec::new();
    for line in String::from_utf8_lossy(&table).lines() {
        let Some(point) = line.split(' ').nth(1) else { continue };
        let point = point.replace("\\040", " ").replace("\\011", "\t").replace("\\012", "\n");
        points.push(point.replace("\\134", "\\").into());
    }
    Ok(points)
}

/// A layer over a folder. Under it the folder looks as it is, apart from what the layer holds or
/// hides, and every write goes to the layer.
#[derive(Clone)]
pub struct Overlay {
    pub folder: PathBuf,
    /// The layer's own files. One that is put here stands in for the folder's.
    pub layer: PathBuf,
    work: PathBuf,
    uses: Uses,
}

/// How often a layer is mounted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Uses {
    /// The disk is then not synced when the mount ends.
    One,
    Many,
}

impl Overlay {
    /// An empty layer over `folder`. It is kept in `scratch`, which must be outside `folder`.
    pub fn new(folder: &Path, scratch: &Path, uses: Uses) -> io::Result<Self> {
        let layer = scratch.join("layer");
        let work = scratch.join("work");
        fs::create_dir_all(&layer)?;
        fs::create_dir_all(&work)?;
        Ok(Self { folder: folder.to_owned(), layer, work, uses })
    }

    /// Makes a file or a whole folder seem not to exist. `path` is relative to the folder.
    pub fn hide(&self, path: &Path) -> io::Result<()> {
        let place = self.layer.join(path);
        if let Some(parent) = place.parent() {
            fs::create_dir_all(parent)?;
        }
        // The kernel takes a device with the number 0 for a deleted file.
        Ok(rustix::fs::mknodat(CWD, &place, FileType::CharacterDevice, Mode::empty(), 0)?)
    }

    /// Mounts the layer. Call it only after [`enter_private_namespace`].
    pub fn mount(&self) -> io::Result<()> {
        let mut options = b"userxattr".to_vec();
        if self.uses == Uses::One {
            options.extend(b",volatile");
        }
        for (key, path) in
            [("lowerdir", &self.folder), ("upperdir", &self.layer), ("workdir", &self.work)]
        {
            options.extend(format!(",{key}=").bytes());
            for &byte in path.as_os_str().as_encoded_bytes() {
                if matches!(byte, b',' | b':' | b'\\') {
                    options.push(b'\\');
                }
                options.push(byte);
            }
        }
        let options = std::ffi::CString::new(options)?;
        mount("overlay", &self.folder, "overlay", MountFlags::empty(), options.as_c_str())?;
        // If the layer cannot be used, the kernel may fall back to mounting it read-only.
        Ok(rustix::fs::access(&self.folder, Access::WRITE_OK)?)
    }
}
