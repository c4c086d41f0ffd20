# Tests on Linux and macOS, and builds the release as artifacts. It publishes nothing.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - name: Allow user namespaces, without which the tests of mounts are skipped
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/test

  # Each package is built on its own platform, so that it can be installed and run there.
  package:
    if: github.event_name != 'pull_request'
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, os: ubuntu-24.04 }
          - { platform: linux-arm64, os: ubuntu-24.04-arm }
          - { platform: darwin-arm64, os: macos-15 }
          - { platform: darwin-x64, os: macos-15-intel }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          # The check serves this history from a git URL, which a shallow clone cannot do.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: scripts/package ${{ matrix.platform }}
      - run: scripts/check-install
      - uses: actions/upload-artifact@v4
        with:
          name: pi-wf-${{ matrix.platform }}
          path: dist/pi-wf-${{ matrix.platform }}-*.tgz
          if-no-files-found: error
      - name: Keep the package that all platforms share
        if: matrix.platform == 'linux-x64'
        uses: actions/upload-artifact@v4
        with:
          name: pi-wf
          path: dist/pi-wf-[0-9]*.tgz
          if-no-files-found: error
