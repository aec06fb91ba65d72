# The demo and the tests that need no browser, on each system. `.ci/run` is the whole check.
name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    name: Python ${{ matrix.python }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14", "3.15"]
        include:
          # The oldest Python gets the versions that `make` installs, and the others the newest.
          - python: "3.11"
            constraints: constraints.txt
            extras: dev,onnx
            tests: tests
          - python: "3.14"
            extras: dev,onnx
            tests: tests
          # ONNX Runtime has no release for this one, and many of the other tests need it.
          - python: "3.15"
            extras: dev
            tests: tests/core tests/envs tests/adapters tests/evaluation tests/strategy
    env:
      PIP_CONSTRAINT: ${{ matrix.constraints }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - name: Install PyTorch without CUDA
        if: runner.os == 'Linux'
        run: python -m pip install torch --index-url https://download.pytorch.org/whl/cpu
      - name: Install the package
        run: python -m pip install --editable ".[${{ matrix.extras }}]"
      - name: Run the demo
        run: ciaogiro demo --minutes 0.1
      - name: Run the tests
        run: python -m pytest ${{ matrix.tests }} --ignore tests/libraries -m "not browser" -n auto --dist loadfile
