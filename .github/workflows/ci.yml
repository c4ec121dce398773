name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # The tests of error messages have this version's wording.
      - run: rustup toolchain install 1.95 --profile minimal -c clippy -c rustfmt && rustup default 1.95
      - run: .ci/run

  # The CPU and Sim, with each system's calling convention and code pages.
  systems:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04-arm, windows-2025, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    env:
      ALPAKA_DEVICE: cpu,sim
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo test --locked --workspace --exclude alpaka-math-tests --no-fail-fast --test random --test ir --test conformance --test algorithms --test checker
      - run: cargo test --locked -p alpaka-backends --lib
      # Its reference is the C library's `long double`, which is precise enough only on Linux.
      - run: cargo test --locked -p alpaka-math-tests
        if: runner.os == 'Linux'
      # It must start without the drivers, and say why it has none.
      - run: cargo run --locked -p alpaka-cli -- ls
      - run: cargo run --locked -p alpaka-cli -- bench --quick --size 1000 --device cpu
