# Builds a wheel and an archive of the binary for each platform, and publishes them for a tag such as v0.1.0.
# A run by hand builds and tries them, and publishes nothing.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      # The rules are built in byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - if: github.ref_type == 'tag'
        run: grep --line-regexp --fixed-strings "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist
          manylinux: "2014"
          rust-toolchain: "1.95"
      - name: Install the wheel, upgrade with it, and pack its binary
        run: |
          python -m venv "$RUNNER_TEMP/venv"
          if [ "$RUNNER_OS" = Windows ]; then bin=Scripts file=tfhop.exe; else bin=bin file=tfhop; fi
          "$RUNNER_TEMP/venv/$bin/pip" install dist/*.whl
          tests/smoke "$RUNNER_TEMP/venv/$bin/$file"
          cp "$RUNNER_TEMP/venv/$bin/$file" .
          mkdir upload
          cp dist/*.whl upload
          tar -czf "upload/tfhop-$RUNNER_OS-$RUNNER_ARCH.tar.gz" "$file" LICENSE-APACHE LICENSE-MIT
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: upload

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum -- *.whl *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes -- *.whl *.tar.gz SHA256SUMS
          mkdir dist
          mv -- *.whl dist
        env:
          GH_TOKEN: ${{ github.token }}
      # Set this variable once PyPI has the workflow as a trusted publisher.
      - if: vars.PUBLISH_TO_PYPI == 'true'
        uses: pypa/gh-action-pypi-publish@release/v1
