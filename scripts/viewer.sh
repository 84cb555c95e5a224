#!/bin/sh
# Builds the viewer into a folder, and the dashboard into a second if one is given, each by its full path.
# The daemon's build script calls this.
set -eu
cd "$(dirname "$0")/.."
# `cargo install` does not have the PATH of the Makefile.
. scripts/conda.sh
PATH=$cache/node/bin:$PATH
scripts/npm.sh
cd clients
npm run --silent build -w viewer -- --outDir "$1" --emptyOutDir >&2
[ $# -lt 2 ] || npm run --silent build:dashboard -w viewer -- --outDir "$2" --emptyOutDir >&2
