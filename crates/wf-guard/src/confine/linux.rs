//! Read-only mounts in a private namespace, and Landlock.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use landlock::{ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated};
use landlock::{RulesetCreatedAttr, RulesetStatus, path_beneath_rules};
use rustix::fs::StatVfsMountFlags;
use rustix::io::Errno;
use rustix::mount::{self, MountFlags, MountPropagationFlags};
use rustix::thread::{self, CapabilitySet, UnshareFlags};

use super::{Layout, Level};

const DEVICES: [&str; 8] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
];

pub fn candidates() -> Vec<Level> {
    match ruleset() {
        Ok(_) => vec![Level::BindAndLandlock, Level::Landlock, Level::Bind],
        Err(_) => vec![Level::Bind],
    }
}

/// Whether a level from [`candidates`] can be set up.
pub fn works(level: Level) -> bool {
    const WORKED: Errno = Errno::CANCELED;
    if level == Level::Landlock {
        return true;
    }
    // Some systems grant the namespace and then refuse to mount, so only a whole trial tells.
    // Failing on purpose ends the child before it loads a program.
    let mut trial = Command::new("/bin/sh");
    before_exec(&mut trial, || {
        bind(&[("/dev".into(), false)], Path::new("/")).and(Err(WORKED.into()))
    });
    trial.status().is_err_and(|error| Errno::from_io_error(&error) == Some(WORKED))
}

/// A bash that confines itself as it starts, or fails to start.
pub fn bash(level: Level, layout: &Layout, cwd: &Path) -> io::Result<Command> {
    let mut bash = Command::new("bash");
    if matches!(level, Level::BindAndLandlock | Level::Bind) {
        let (rules, cwd) = (layout.rules(), cwd.to_owned());
        before_exec(&mut bash, move || bind(&rules, &cwd));
    }
    if matches!(level, Level::BindAndLandlock | Level::Landlock) {
        let paths = layout.writable.iter().map(PathBuf::as_path).chain(DEVICES.map(Path::new));
        let rules = path_beneath_rules(paths, AccessFs::from_write(ABI::V3));
        let mut ruleset =
            Some(ruleset().and_then(|it| it.add_rules(rules)).map_err(io::Error::other)?);
        before_exec(&mut bash, move || match ruleset.take().map(RulesetCreated::restrict_self) {
            Some(Ok(status)) if status.ruleset != RulesetStatus::NotEnforced => Ok(()),
            _ => Err(Errno::PERM.into()),
        });
    }
    Ok(bash)
}

/// Before ABI 2 Landlock forbids every move between folders, which breaks most builds.
fn ruleset() -> Result<RulesetCreated, landlock::RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(ABI::V2))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::Truncate)?
        .create()
}

#[expect(unsafe_code)]
fn before_exec(
    command: &mut Command,
    step: impl FnMut() -> io::Result<()> + Send + Sync + 'static,
) {
    // SAFETY: the steps make system calls and allocate. They take no lock but the allocator's,
    // which the C library keeps usable across a fork.
    unsafe { command.pre_exec(step) };
}

#[expect(unsafe_code)]
fn unshare(flags: UnshareFlags) -> io::Result<()> {
    // SAFETY: only unsharing the table of descriptors is unsound, and no caller asks for that.
    Ok(unsafe { thread::unshare_unsafe(flags) }?)
}

fn bind(rules: &[(PathBuf, bool)], cwd: &Path) -> io::Result<()> {
    let (user, group) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
    // Root needs no user namespace, and in one it would lose its access to other users' files.
    if unshare(UnshareFlags::NEWNS).is_err() {
        unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    }
    mount::mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?;
    let mount_points = mount_points()?;
    for (index, (path, writable)) in rules.iter().enumerate() {
        let outer = rules[..index].iter().rfind(|(outer, _)| path.starts_with(outer));
        if outer.is_none_or(|(_, outer_writable)| *outer_writable) == *writable {
            continue;
        }
        mount::mount_bind_recursive(path, path)?;
        let inner = mount_points.iter().filter(|point| point.starts_with(path));
        for point in inner.chain([path]) {
            match remount(point, *writable) {
                // What cannot be reached cannot be written, and what was read-only may stay so.
                Err(error) if *writable || matches!(error, Errno::NOENT | Errno::ACCESS) => {}
                done => done?,
            }
        }
    }
    // Otherwise root could make the mounts writable again.
    thread::remove_capability_from_bounding_set(CapabilitySet::SYS_ADMIN)?;
    // The old working directory still lies on the writable mount.
    std::env::set_current_dir(cwd)
}

fn remount(point: &Path, writable: bool) -> Result<(), Errno> {
    // A user namespace may not drop the restrictions that a mount came with.
    let current = rustix::fs::statvfs(point)?.f_flag;
    let kept = StatVfsMountFlags::NOSUID | StatVfsMountFlags::NODEV | StatVfsMountFlags::NOEXEC;
    let mut flags = MountFlags::BIND | MountFlags::from_bits_retain((current & kept).bits() as u32);
    flags.set(MountFlags::RDONLY, !writable);
    mount::mount_remount(point, flags, "")
}

fn mount_points() -> io::Result<Vec<PathBuf>> {
    let table = fs::read("/proc/self/mounts")?;
    let table = String::from_utf8_lossy(&table);
    let points = table.lines().filter_map(|line| line.split(' ').nth(1));
    Ok(points.map(|point| crate::shell::unescape(point).into()).collect())
}
