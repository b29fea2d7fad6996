name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0
  # The oldest supported Rust, as in Cargo.toml.
  RUSTUP_TOOLCHAIN: "1.94"

jobs:
  test:
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        rust: ["1.94", stable]
    env:
      RUSTUP_TOOLCHAIN: ${{ matrix.rust }}
    steps:
      - uses: actions/checkout@v7
        with:
          # The last release's programs come from history.
          fetch-depth: 0
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: 17
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: scripts/test --clusters
      - run: .venv/bin/python -m pytest compatibility/released_programs.py

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-26, windows-2025]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test --package tamis
      - name: The README's first command
        run: |
          cargo install --locked --path crates/tamis-cli
          tamis build examples/denied.txt -o denied.tamis
          diff <(tamis check denied.tamis examples/visitors.txt) <(printf '%s\n' free-prizes.example parcel-fee.example)

  c-and-javascript:
    runs-on: ubuntu-24.04
    env:
      CHROMIUM: google-chrome
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: 25
      - uses: actions/setup-node@v7
        with:
          node-version: 20
      - run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends valgrind clang-format-14 libleveldb-dev
          sudo ln -sf /usr/bin/clang-format-14 /usr/local/bin/clang-format
          npm install --global binaryen@121
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt --target wasm32-unknown-unknown
      - run: scripts/test
      - run: scripts/test-c
      - run: scripts/test-js

  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: scripts/check
      - run: scripts/slatedb

  semver:
    runs-on: ubuntu-24.04
    env:
      RUSTUP_TOOLCHAIN: stable
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo install --locked cargo-semver-checks
      - run: scripts/semver

  cross:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends qemu-user \
            gcc-{aarch64,s390x,i686}-linux-gnu libc6-dev-{arm64,s390x,i386}-cross
      - run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy
          rustup target add {aarch64,s390x,i686}-unknown-linux-gnu thumbv7em-none-eabihf wasm32-unknown-unknown \
            aarch64-apple-darwin x86_64-pc-windows-msvc
      - run: scripts/cross
