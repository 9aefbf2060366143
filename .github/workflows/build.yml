# Tests Carmine and makes the release archives on Linux. On Windows it only builds Carmine and compiles
# one module with it.
name: Build

on: [push, pull_request]

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95.0 --component rustfmt,clippy && rustup default 1.95.0
      - run: .ci/run
      - run: cargo xtask package
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: target/package

  windows:
    runs-on: windows-2022
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95.0
      - run: cargo xtask build
      - run: target\dist\carmine.exe compile cli\tests\inputs\kernels.ptx --arch gfx1100 -o kernels.hsaco
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: target/dist
