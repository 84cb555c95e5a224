#!/bin/sh
# Builds the viewer into a folder, given by its full path. The daemon's build script calls this.
set -eu
cd "$(dirname "$0")/.."
scripts/npm.sh
cd clients
npm run --silent build -w viewer -- --outDir "$1" --emptyOutDir >&2
