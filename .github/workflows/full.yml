# scripts/test --full, split to fit a job's six hours. It starts from empty caches, so that nothing
# stale can hide a fault.
name: Full

on:
  schedule:
    - cron: '23 2 * * 0'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  full:
    name: ${{ matrix.stage }} ${{ matrix.backend }}
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 360
    strategy:
      fail-fast: false
      matrix:
        stage: [suites, address]
        backend: [cpu, opencl, cuda, hip]
        include:
          - stage: lint
          - stage: thread
          - stage: aarch64
          - stage: fuzz
          - stage: numpy
          - stage: gpt2
          - stage: llama
          - stage: drivers
    env:
      STAGE: ${{ matrix.stage }}
      BACKEND: ${{ matrix.backend }}
    steps:
      - name: Install git
        run: apt-get update -qq && apt-get install -qq -y --no-install-recommends git ca-certificates

      - uses: actions/checkout@v4

      - if: matrix.backend == 'cuda' || matrix.stage == 'lint' || matrix.stage == 'drivers'
        uses: ./.github/actions/cuda

      - if: matrix.stage == 'drivers'
        run: apt-get install -qq -y --no-install-recommends bzip2 curl

      - if: matrix.stage == 'drivers'
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none

      - run: scripts/test --stage "$STAGE" ${BACKEND:+"$BACKEND"}
