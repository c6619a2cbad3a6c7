name: Builds that need no Python

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A Linux build runs on systems no older than the one that made it.
          - {os: ubuntu-22.04, folder: spectt, program: spectt}
          - {os: macos-latest, folder: SpecTT.app, program: Contents/MacOS/spectt}
          - {os: windows-latest, folder: spectt, program: spectt.exe}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install Qt's system libraries
        if: runner.os == 'Linux'
        run: scripts/system-libraries
      - name: Install OpenMP for LightGBM
        if: runner.os == 'macOS'
        run: brew install libomp
      - run: python -m pip install ".[package]"
      - run: python -m PyInstaller packaging/spectt.spec
      - run: python packaging/check.py "dist/${{ matrix.folder }}/${{ matrix.program }}"
      # An uploaded folder would lose its permissions and links.
      - run: tar -czf "spectt-$RUNNER_OS.tar.gz" -C dist "${{ matrix.folder }}"
      - uses: actions/upload-artifact@v4
        with:
          name: spectt-${{ runner.os }}
          path: spectt-*.tar.gz
