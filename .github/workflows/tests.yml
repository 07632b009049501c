name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      PYTHONUTF8: "1"
      NUMBA_BOUNDSCHECK: ${{ matrix.python == '3.11' && '1' || '0' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install ".[all,dev]"
      - name: Install Chromium and PostgreSQL, so that their tests do not skip
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y postgresql
          python -m playwright install --with-deps --no-shell chromium
          echo "CHROMIUM=$(find ~/.cache/ms-playwright -type f -name chrome | head -1)" >> "$GITHUB_ENV"
      - run: python -m mkdocs build --strict
      - run: python -m pytest -q -n auto
