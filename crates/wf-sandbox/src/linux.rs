//! Puts a child in a view on Linux: private namespaces, Landlock and seccomp.

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use landlock::{ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated};
use landlock::{RulesetCreatedAttr, RulesetError, RulesetStatus, path_beneath_rules};
use rustix::fs::{Mode, OFlags, StatVfsMountFlags};
use rustix::io::Errno;
use rustix::mount::{self, MountFlags};
use rustix::thread::{self, CapabilitySet};

use crate::mount::{Overlay, enter_private_namespace, mount_points};
use crate::view::Rule;
use crate::{Level, View, network};

/// The devices that stay writable under Landlock.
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

/// The levels that may work here, strongest first.
pub fn candidates() -> Vec<Level> {
    if empty_ruleset().is_err() {
        vec![Level::Bind]
    } else if network::can_forbid_connections() {
        vec![Level::BindAndLandlock, Level::Landlock, Level::Bind]
    } else {
        vec![Level::BindAndLandlock, Level::Bind]
    }
}

/// Whether a level from [`candidates`] can be set up.
pub fn works(level: Level) -> bool {
    let rules = [Rule { path: "/dev".into(), writable: false }];
    let set_up = move || {
        apply_mounts(&rules, &[], Path::new("/"))?;
        network::enter_private_network(&[])
    };
    // Landlock is a candidate only if it works.
    level == Level::Landlock || try_in_child(set_up).is_ok()
}

/// Whether `overlays` can be mounted.
pub fn try_overlays(overlays: Vec<Overlay>) -> io::Result<()> {
    try_in_child(move || apply_mounts(&[], &overlays, Path::new("/")))
}

/// Some systems grant a namespace and then refuse its use, so a set-up is tried in a child.
fn try_in_child(set_up: impl Fn() -> io::Result<()> + Send + Sync + 'static) -> io::Result<()> {
    // The child reports success by this error, which ends it before it loads a program.
    const MOUNTED: Errno = Errno::CANCELED;
    let mut trial = Command::new("/bin/sh");
    before_exec(&mut trial, move || {
        set_up()?;
        Err(MOUNTED.into())
    });
    match trial.status() {
        Err(error) if Errno::from_io_error(&error) != Some(MOUNTED) => Err(error),
        Err(_) => Ok(()),
        Ok(status) => Err(io::Error::other(format!("the trial ended with {status}"))),
    }
}

/// Has `shell` enter `view` as it starts, or fail to start.
pub fn confine(shell: &mut Command, view: &View) {
    let overlays = view.overlays.clone();
    let writable = view.rules.iter().filter(|rule| rule.writable).map(|rule| &rule.path);
    let writable: Vec<_> = writable.chain(overlays.iter().map(|it| &it.folder)).cloned().collect();
    // Landlock forbids mounting, and its rules have to name what is mounted, so the mounts come first.
    if view.level.mounts() || !overlays.is_empty() {
        let (rules, cwd) = (view.rules.clone(), view.cwd.clone());
        before_exec(shell, move || apply_mounts(&rules, &overlays, &cwd));
    } else {
        shell.current_dir(&view.cwd);
    }
    if view.offline && view.level.mounts() {
        let sockets = view.sockets.clone();
        before_exec(shell, move || network::enter_private_network(&sockets));
    } else if view.offline {
        before_exec(shell, network::forbid_connections);
    }
    if matches!(view.level, Level::BindAndLandlock | Level::Landlock) {
        before_exec(shell, move || apply_landlock(&writable));
    }
}

fn apply_landlock(writable: &[PathBuf]) -> io::Result<()> {
    let writable = writable.iter().map(PathBuf::as_path).chain(DEVICES.map(Path::new));
    let rules = path_beneath_rules(writable, AccessFs::from_write(ABI::V3));
    match empty_ruleset().and_then(|ruleset| ruleset.add_rules(rules)?.restrict_self()) {
        Ok(status) if status.ruleset != RulesetStatus::NotEnforced => Ok(()),
        _ => Err(Errno::PERM.into()),
    }
}

/// A ruleset that forbids every write.
///
/// ABI 2 is required, because before it Landlock forbids every move between folders, which breaks
/// most builds.
fn empty_ruleset() -> Result<RulesetCreated, RulesetError> {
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

/// Gives this process a view of its own in which `rules` hold. Outer paths come first in `rules`.
fn apply_mounts(rules: &[Rule], overlays: &[Overlay], cwd: &Path) -> io::Result<()> {
    enter_private_namespace()?;
    let mount_points = mount_points()?;
    let is_under_a_layer =
        |rule: &Rule| overlays.iter().any(|it| rule.path.starts_with(&it.folder));
    let others: Vec<_> = rules.iter().filter(|rule| !is_under_a_layer(rule)).collect();
    for (index, rule) in others.iter().enumerate() {
        let enclosing = others[..index].iter().rfind(|outer| rule.path.starts_with(&outer.path));
        let is_writable_now = enclosing.is_none_or(|outer| outer.writable);
        if is_writable_now != rule.writable {
            mount_rule(rule, &mount_points)?;
        }
    }
    for overlay in overlays {
        mount_layer(overlay, rules)?;
    }
    if !rules.is_empty() {
        // Otherwise root could make the mounts writable again.
        thread::remove_capability_from_bounding_set(CapabilitySet::SYS_ADMIN)?;
    }
    // The old working directory still lies under the new mounts.
    std::env::set_current_dir(cwd)
}

/// Lays the overlay over its folder. The real paths that `rules` name inside it show through.
fn mount_layer(overlay: &Overlay, rules: &[Rule]) -> io::Result<()> {
    let mut originals = Vec::new();
    let is_inside = |path: &Path| path.starts_with(&overlay.folder) && path != overlay.folder;
    for rule in rules.iter().filter(|rule| is_inside(&rule.path)) {
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        originals.push((rule, rustix::fs::open(&rule.path, flags, Mode::empty())?));
    }
    overlay.mount()?;
    for (rule, original) in originals {
        mount::mount_bind(format!("/proc/self/fd/{}", original.as_raw_fd()), &rule.path)?;
        match remount(&rule.path, rule.writable) {
            Err(error) if !rule.writable => return Err(error.into()),
            _ => {}
        }
    }
    Ok(())
}

/// Mounts the rule's path onto itself, and applies the rule to it and to each mount within it.
fn mount_rule(rule: &Rule, mount_points: &[PathBuf]) -> Result<(), Errno> {
    mount::mount_bind_recursive(&rule.path, &rule.path)?;
    let inner_points = mount_points.iter().filter(|point| point.starts_with(&rule.path));
    for point in inner_points.chain([&rule.path]) {
        match remount(point, rule.writable) {
            Ok(()) => {}
            // What was read-only before may stay so.
            Err(_) if rule.writable => {}
            // What cannot be reached cannot be written either.
            Err(Errno::NOENT | Errno::ACCESS) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

fn remount(point: &Path, writable: bool) -> Result<(), Errno> {
    // A user namespace may not drop the restrictions that a mount came with.
    let current = rustix::fs::statvfs(point)?.f_flag;
    let kept = StatVfsMountFlags::NOSUID | StatVfsMountFlags::NODEV | StatVfsMountFlags::NOEXEC;
    let mut flags = MountFlags::BIND | MountFlags::from_bits_retain((current & kept).bits() as u32);
    flags.set(MountFlags::RDONLY, !writable);
    mount::mount_remount(point, flags, "")
}
