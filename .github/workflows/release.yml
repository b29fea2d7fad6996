# For a tag such as v0.3.0, builds everything that users download and attaches it to a draft release.
# Nothing is sent to a package registry.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0
  RUSTUP_TOOLCHAIN: stable

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - name: The tag names the version in Cargo.toml
        run: grep --line-regexp --fixed-strings "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml

  native:
    needs: version
    strategy:
      matrix:
        # The oldest Ubuntu that is not being retired, since a program needs the C library that it was built with, or a later one.
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-26, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      PLATFORM: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal

      - name: The command
        run: |
          name=tamis-$GITHUB_REF_NAME-$PLATFORM
          cargo install --locked --no-track --path crates/tamis-cli --root "$name"
          "$name/bin/tamis" build examples/denied.txt -o denied.tamis
          "$name/bin/tamis" verify denied.tamis examples/denied.txt
          cp README.md LICENSE-* "$name"
          mkdir dist
          tar -czf "dist/$name.tar.gz" "$name"

      - name: The C library
        if: runner.os != 'Windows'
        run: |
          name=tamis-c-$GITHUB_REF_NAME-$PLATFORM
          scripts/package c "$name"
          cp LICENSE-* "$name"
          tar -czf "dist/$name.tar.gz" "$name"

      - name: The wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: auto
          args: --locked --manifest-path crates/tamis-py/Cargo.toml --out dist
      - name: The wheel reads the command's file
        run: |
          python -m pip install dist/*.whl
          python -c 'import tamis; assert "free-prizes.example" in tamis.open("denied.tamis")'

      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  npm:
    needs: version
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 20
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target wasm32-unknown-unknown
      - run: npm install --global binaryen@121
      - run: scripts/package js dist
      - uses: actions/upload-artifact@v7
        with:
          name: npm
          path: dist
          if-no-files-found: error

  draft:
    needs: [native, npm]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: |
          sha256sum -- * > "$RUNNER_TEMP/SHA256SUMS"
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag ./* "$RUNNER_TEMP/SHA256SUMS"
        env:
          GH_TOKEN: ${{ github.token }}
