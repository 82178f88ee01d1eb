name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  alone:
    name: ${{ matrix.package }} (${{ matrix.os }}, ${{ matrix.python }})
    strategy:
      fail-fast: false
      matrix:
        package: [typesafe-client, skill-router, cron-gate]
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.12", "3.13", "3.14"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: pip install "nox[uv]"
      - run: nox --error-on-missing-interpreters -s "tests-${{ matrix.python }}(${{ matrix.package }})"

  together:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # The oldest client is found by its tag.
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install "nox[uv]"
      - name: Let the peers' sandbox make a network namespace
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: nox -s lint types integration demo peers lowest local
