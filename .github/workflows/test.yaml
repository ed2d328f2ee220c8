name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: rust:1.95-bookworm
      # The tests make namespaces and mounts, and some need an init that reaps orphans.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # scripts/install-test clones the checkout, which Cargo cannot do from a shallow one.
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Prepare the container
        run: |
          git config --global --add safe.directory '*'
          rustup component add clippy rustfmt
      - run: .ci/run
      - run: scripts/check-dependencies advisories
