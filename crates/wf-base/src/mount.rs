//! Mounts that only one child process sees. They need Linux with user namespaces.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use rustix::fs::{CWD, FileType, Mode};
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

#[expect(unsafe_code)]
fn unshare(flags: UnshareFlags) -> io::Result<()> {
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
#[derive(Clone, Debug)]
pub struct Overlay {
    folder: PathBuf,
    layer: PathBuf,
    work: PathBuf,
    is_for_one_use: bool,
}

impl Overlay {
    /// An empty layer over `folder`. It is kept in `scratch`, which must be outside `folder`.
    pub fn new(folder: &Path, scratch: &Path) -> io::Result<Self> {
        let layer = scratch.join("layer");
        let work = scratch.join("work");
        fs::create_dir_all(&layer)?;
        fs::create_dir_all(&work)?;
        Ok(Self { folder: folder.to_owned(), layer, work, is_for_one_use: false })
    }

    /// This layer, for one mount only. The disk is then not synced when the mount ends.
    pub fn for_one_use(self) -> Self {
        Self { is_for_one_use: true, ..self }
    }

    /// The folder that the layer lies over.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The layer's own files. One that is put here stands in for the folder's.
    pub fn layer(&self) -> &Path {
        &self.layer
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

    /// Makes `command` start in `cwd` with `overlays` in place, or fail to start.
    #[expect(unsafe_code)]
    pub fn mount_for(command: &mut Command, overlays: &[Self], cwd: &Path) {
        let overlays = overlays.to_vec();
        let cwd = cwd.to_owned();
        let prepare = move || {
            enter_private_namespace()?;
            for overlay in &overlays {
                overlay.mount()?;
            }
            // The old working directory still lies under the mount.
            std::env::set_current_dir(&cwd)
        };
        // SAFETY: the closure makes system calls and allocates. It takes no lock but the
        // allocator's, which the C library keeps usable across a fork.
        unsafe { command.pre_exec(prepare) };
    }

    /// Mounts the layer. Call it only after [`enter_private_namespace`].
    pub fn mount(&self) -> io::Result<()> {
        let mut options = b"userxattr".to_vec();
        if self.is_for_one_use {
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
        Ok(mount("overlay", &self.folder, "overlay", MountFlags::empty(), options.as_c_str())?)
    }
}
