# Shared by the scripts in this folder. Leaves the shell in the checkout's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
target=${CARGO_TARGET_DIR:-$PWD/target}

case $OSTYPE in
  msys* | cygwin*)
    echo "error: wf does not run on Windows itself; use WSL: https://learn.microsoft.com/windows/wsl/install" >&2
    exit 3
    ;;
esac

need() {
  type -P "$1" >/dev/null || { echo "error: $1 is missing; $2" >&2; exit 3; }
}

need git "install git 2.34 or later"
need node "install Node 20.6 or later"

# Rust is asked for only when it is used, because a script that finds a build needs none.
cargo() {
  need cargo "get Rust 1.95 or later from https://rustup.rs"
  need cc "install a C compiler"
  command cargo "$@"
}

# As the npm packages name it, such as linux-x64.
this_platform() {
  node -p 'process.platform + "-" + process.arch'
}

# Whether Rust's standard library is installed for the target $1.
has_standard_library() {
  [ -d "$(rustc --print target-libdir --target "$1")" ]
}

# Installs a folder's pinned packages, unless they are there already.
npm_install() {
  local stamp="$1/node_modules/.wf-installed"
  cmp -s "$1/package-lock.json" "$stamp" && return
  echo "Installing the packages of $1" >&2
  (cd "$1" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2)
  # The package `node` picks its binary in an install script.
  if [ -d "$1/node_modules/node" ]; then
    (cd "$1/node_modules/node" && npm run --silent preinstall >&2)
  fi
  cp "$1/package-lock.json" "$stamp"
}
