//! Keeps a child on Linux from the network, and from the machine's own services.
//!
//! With namespaces it gets a loopback of its own. Without them it can connect to nothing, because
//! Landlock tells connections apart only by port, and seccomp cannot see an address.

use std::collections::BTreeSet;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use rustix::io::Errno;
use rustix::thread::UnshareFlags;
use seccompiler::{BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition};
use seccompiler::{SeccompFilter, SeccompRule};

use crate::Site;
use crate::mount::unshare;

/// The services that the C library asks for the names of users.
const NAME_SERVICES: [&str; 4] = ["nscd", "nslcd", "sss", "userdb"];

/// The Unix sockets on disk that a service may listen on. A network namespace does not hide them.
pub fn service_sockets(site: &Site<'_>) -> Vec<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let bound = table.lines().filter_map(|line| Some(Path::new(&line[line.find(" /")? + 1..])));
    // A socket may have been renamed since it was bound, as ssh's are, so its folder is searched.
    let folders: BTreeSet<_> = bound.filter_map(Path::parent).collect();
    let entries = folders.into_iter().flat_map(fs::read_dir).flatten().flatten();
    let found = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_socket()));
    let mut sockets: Vec<_> = found.map(|entry| entry.path()).collect();
    // The table lacks the sockets that are lent to a container.
    sockets.push("/var/run/docker.sock".into());
    for name in ["DOCKER_HOST", "SSH_AUTH_SOCK"] {
        let address = site.variable(name).and_then(|value| value.to_str());
        sockets.extend(address.map(|address| address.trim_start_matches("unix://").into()));
    }
    sockets.retain(|path| {
        let gives_names = path.iter().any(|part| NAME_SERVICES.iter().any(|name| part == *name));
        !gives_names && path.metadata().is_ok_and(|it| it.file_type().is_socket())
    });
    sockets
}

/// Gives this process a network with only a loopback, and covers `sockets`. Call it only after
/// [`enter_private_namespace`](crate::mount::enter_private_namespace).
pub fn enter_private_network(sockets: &[PathBuf]) -> io::Result<()> {
    unshare(UnshareFlags::NEWNET)?;
    raise_loopback()?;
    for socket in sockets {
        match rustix::mount::mount_bind("/dev/null", socket) {
            // What cannot be reached cannot be connected to either.
            Ok(()) | Err(Errno::NOENT | Errno::ACCESS) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

#[expect(unsafe_code)]
fn raise_loopback() -> io::Result<()> {
    let mut ifr_name = [0; libc::IFNAMSIZ];
    ifr_name[..2].copy_from_slice(&b"lo".map(|byte| byte as libc::c_char));
    let ifr_ifru = libc::__c_anonymous_ifr_ifru { ifru_flags: libc::IFF_UP as libc::c_short };
    let request = libc::ifreq { ifr_name, ifr_ifru };
    // Any socket will do to ask through.
    let socket = UnixDatagram::unbound()?;
    // SAFETY: this request takes an `ifreq`, of which it uses the name and the flags.
    let result = unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Whether [`forbid_connections`] can work on this kernel and processor.
pub fn can_forbid_connections() -> bool {
    rustix::thread::secure_computing_mode().is_ok() && filter().is_ok()
}

/// Makes every connection of this process fail as if there were no network.
pub fn forbid_connections() -> io::Result<()> {
    let applied = filter().and_then(|filter| seccompiler::apply_filter(&filter));
    applied.map_err(|_| Errno::PERM.into())
}

fn filter() -> seccompiler::Result<BpfProgram> {
    let of_family = |family: i32| {
        let first_argument =
            SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, family as u64)?;
        SeccompRule::new(vec![first_argument])
    };
    let refused = [
        // A datagram is sent with no connection, so these sockets are not made at all.
        (libc::SYS_socket, vec![of_family(libc::AF_INET)?, of_family(libc::AF_INET6)?]),
        (libc::SYS_connect, Vec::new()),
        // A ring does both with no system call.
        (libc::SYS_io_uring_setup, Vec::new()),
    ];
    let unreachable = SeccompAction::Errno(libc::ENETUNREACH as u32);
    let processor = env::consts::ARCH.try_into()?;
    Ok(SeccompFilter::new(refused.into(), SeccompAction::Allow, unreachable, processor)?
        .try_into()?)
}
