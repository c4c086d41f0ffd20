# Shared by the scripts in this folder. Leaves the shell in the checkout's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
target=${CARGO_TARGET_DIR:-$PWD/target}

need() {
  command -v "$1" >/dev/null || { echo "error: $1 is missing; $2" >&2; exit 3; }
}

need cargo "get Rust 1.95 or later from https://rustup.rs"
need cc "install a C compiler"
need git "install git 2.34 or later"
need node "install Node 20.6 or later"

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
