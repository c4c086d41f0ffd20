//! The shell's own commands, and the tools of a Unix system.

use super::Does::{
    Custom, Files, FilesOrHere, First, Here, Last, Launches, Read, Removes, Run, System, Wraps,
};
use super::{Program, program};
use crate::programs::{awk, files, find, git, sed, sql, wrappers};

#[rustfmt::skip]
pub const PROGRAMS: &[Program] = &[
    program(": true false test [ echo printf pwd exit return break continue wait jobs let type hash \
        help dirs shopt umask ulimit times unalias compgen disown sleep clear tput seq yes expr \
        factor bc dc numfmt cal", &[("", Read)]),
    program("ls dir vdir exa eza lsd cat tac nl head tail wc cut paste join comm tr rev fold fmt pr \
        expand unexpand column col colrm look tsort grep egrep fgrep zgrep zegrep bzgrep xzgrep \
        zcat bzcat xzcat zstdcat lz4cat zipinfo zipgrep zdiff diff diff3 colordiff diffstat difft \
        delta cmp od hexdump hd strings stat du df dust duf basename dirname realpath readlink \
        namei pathchk lsattr getfacl getfattr md5 md5sum shasum sha1sum sha224sum sha256sum \
        sha384sum sha512sum b2sum b3sum cksum sum base32 basenc envsubst more bat batcat glow \
        tokei scc sloccount", &[("", Read)]),
    program("which whereis whatis apropos man whoami id groups uname arch nproc uptime free vmstat \
        iostat ps pgrep pidof pstree top lsof lscpu lsblk lsmem lsmod lsb_release findmnt ss netstat \
        who w last tty locale getconf getent printenv sw_vers locate mdfind dig nslookup host \
        whois ping traceroute nm objdump readelf otool ldd size c++filt addr2line pkg-config \
        apt-cache dpkg-query pdfinfo identify ffprobe", &[("", Read)]),
    program("git", &[("", Custom(git::git))]),
    program("wf", &[("", Custom(wrappers::wf))]),
    program("codex", &[("queue", Custom(wrappers::persons_message))]).valued("-c --config"),

    // Searching and filtering
    program("rg", &[("--pre|--hostname-bin", Run), ("", Read)]).valued("-e --regexp -g --glob"),
    program("ag ack", &[("--pager", Run), ("", Read)]),
    program("find gfind", &[("", Custom(find::find))]),
    program("fd fdfind", &[("", Custom(find::fd))]),
    program("sed gsed", &[("", Custom(sed::sed))]),
    program("awk gawk mawk nawk", &[("", Custom(awk::awk))]),
    program("sort", &[("--compress-program", Run), ("", Read)]).valued("-k -t -S -T").outputs("-o --o*"),
    program("uniq", &[("*", Files), ("", Read)]).valued("-f -s -w"),
    program("xxd", &[("*", Files), ("", Read)]).single_dash().valued("-c -g -l -s -o -n -len -cols"),
    program("tree", &[("", Read)]).valued("-I -P -L -H").outputs("-o"),
    program("shuf iconv sdiff base64 less", &[("", Read)]).valued("-f -t -n").outputs("-o --output"),
    program("cloc", &[("", Read)]).outputs("--out --report-file"),
    program("file", &[("-C|--compile", Here), ("", Read)]),
    program("date", &[("-s|--set", System), ("", Read)]).valued("-d --date -r -f -I"),
    program("hostname", &[("$", Read), ("", System)]),
    program("history", &[("-w|-a", Files), ("", Read)]),
    program("jq gojq jaq gron xsv csvcut csvlook csvstat csvgrep csvjson", &[("", Read)]).outputs("--output"),
    program("yq tomlq xq", &[
        ("-i|--inplace|--in-place e|eval|ea|eval-all *", Files), ("-i|--inplace|--in-place *", Files),
        ("-s|--split-exp", Run), ("", Read),
    ]).valued("-o -p -I --arg"),
    program("mlr", &[("-I", Last)]),
    program("xmllint", &[("--shell", Run), ("", Read)]).outputs("-o --output"),
    program("sqlite3 sqlite duckdb", &[("", Custom(sql::sqlite))]),
    program("sd", &[("-p|--preview", Read), ("* *", Files)]).valued("-f -n"),
    program("ast-grep sg", &[("-U|--update-all|-i|--interactive", Here), ("new", Here), ("", Read)]).valued("-p -r -l"),
    program("openssl", &[("version|dgst|sha*|md5|base64|rand|x509|enc|genrsa|genpkey|req", Read)])
        .single_dash().outputs("-out -keyout"),
    program("pandoc dot", &[]).outputs("-o --output"),
    program("ctags etags", &[("-x|--list-*", Read), ("-f|-o", Read), ("", Here)]).outputs("-f -o"),

    // Changing files
    program("rm rmdir unlink shred trash trash-put rimraf", &[("", Removes)]),
    program("tee sponge dos2unix unix2dos strip", &[("", Files)]),
    program("touch", &[("", Files)]).valued("-d --date -r --reference -t"),
    program("mkdir mkfifo mknod mkdirp", &[("", Files)]).valued("-m --mode"),
    program("truncate fallocate", &[("", Files)]).valued("-s --size -r -l -o"),
    program("chmod chown chgrp chattr", &[("--reference|-x|-w|-r|-i", Files), ("*", Files)]),
    program("setfacl setfattr", &[("", Last)]),
    program("rename", &[("-n|--no-act|--nono", Read), ("*", Files)]),
    program("cp", &[("-l|--link|-s|--symbolic-link", Custom(files::link)), ("", Custom(files::copy))]),
    program("install", &[("-d|--directory", Files), ("", Custom(files::copy))]).valued("-m -o -g"),
    program("mv", &[("", Custom(files::rename))]),
    program("ln link", &[("", Custom(files::link))]),
    program("rsync", &[("", Custom(files::rsync))]),
    program("scp", &[("", Custom(files::scp))]),
    program("dd", &[("", Custom(files::dd))]),
    program("mktemp", &[("", Custom(files::mktemp))]),
    program("patch", &[("", Custom(files::patch))]),
    program("apply_patch", &[("", Here)]),
    program("split", &[("--filter", Run), ("* $", Here), ("*", Files), ("", Here)]).valued("-l -b -n -a -C"),
    program("csplit", &[("-f|--prefix", Read), ("", Here)]).outputs("-f --prefix"),
    program("ed ex vi vim nvim nano emacs", &[("", FilesOrHere)]).valued("-c --cmd -u -S --eval"),
    program("ssh-keygen", &[("-l|-y|-F", Read), ("", System)]),

    // Archives
    program("tar bsdtar gtar", &[("", Custom(files::tar))]),
    program("gzip gunzip pigz bzip2 bunzip2 xz unxz lzma zstd unzstd lz4 brotli compress uncompress",
        &[("-c|--stdout|--to-stdout|-l|--list|-t|--test|-o", Read), ("", Files)]).outputs("-o"),
    program("zip", &[("--show-files", Read), ("-m|--move", Files), ("-s -f", Read), ("", First)]),
    program("unzip", &[("-l|-p|-t|-v|-c|-z|-Z|-d", Read), ("", Here)]).outputs("-d"),
    program("7z 7za 7zz unrar", &[("l|t", Read), ("a|d|u", First), ("", Here)]),
    program("cpio", &[("-t|--list|-o", Read), ("", Here)]).outputs("-O"),
    program("ar", &[("t|tv|p", Read), ("-t|-p", Read), ("", Here)]),

    // Wrappers
    program("bash sh dash zsh ksh ash", &[("", Custom(wrappers::shell))]),
    program("env cross-env", &[("", Custom(wrappers::env))]),
    program("sudo doas", &[("", Custom(wrappers::sudo))]),
    program("xargs", &[("", Custom(find::xargs))]),
    program("parallel", &[("", Custom(find::parallel))]),
    program("watch", &[("", Custom(wrappers::watch))]),
    program("su fish", &[("", Custom(wrappers::with_command_flag))]),
    program("script", &[("", Custom(wrappers::script))]),
    program("source .", &[]),
    program("timeout gtimeout", &[("*", Wraps)]).valued("-k --kill-after -s --signal"),
    program("taskset chrt", &[("*", Wraps)]),
    program("flock", &[("", Custom(wrappers::flock))]),
    program("nice ionice stdbuf nohup setsid unbuffer chronic caffeinate busybox", &[("", Wraps)])
        .valued("-n --adjustment -c -i -o -e"),
    program("time", &[("", Wraps)]).valued("-f --format").outputs("-o --output"),
    program("strace ltrace valgrind xvfb-run entr dotenv", &[("", Launches)]).valued("-e -p -s -o"),

    // The machine
    program("kill", &[("-0|-l", Read)]),
    program("pkill killall reboot shutdown poweroff umount useradd userdel usermod passwd at mkfs* \
        update-alternatives", &[("", System)]),
    program("mount", &[("$", Read), ("", System)]),
    program("crontab", &[("-l", Read), ("", System)]),
    program("sysctl", &[("-w|-p", System)]),
    program("systemctl launchctl", &[("$", Read), ("status|show|cat|list*|is-*|print", Read), ("", System)]),
    program("service", &[("* status", Read), ("*", System)]),
    program("journalctl dmesg", &[("--vacuum*|--rotate|-C|--clear", System), ("", Read)]),
    program("apt apt-get dnf yum apk zypper brew port snap", &[
        ("--dry-run|--simulate|-s", Read), ("$", Read),
        ("list|ls|show|search|info|policy|deps|outdated|config|leaves|depends", Read), ("", System),
    ]),
    program("dpkg", &[("-l|-L|-s|-S|-c|-I|--list*|--status|--search|--print-*|--get-selections", Read), ("", System)]),
    program("rpm pacman", &[("-q|-Q", Read), ("", System)]),
];
