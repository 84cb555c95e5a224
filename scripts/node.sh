#!/bin/sh
# Installs Node.js, which builds the viewer, unless a recent one is on the PATH. It goes into the cache, where the
# Makefile finds it, and comes from conda-forge if there is an installer for that, and otherwise from its makers.
set -eu
cd "$(dirname "$0")/.."
. scripts/conda.sh

major=22
releases=${NODEJS_ORG_MIRROR:-https://nodejs.org/dist}/latest-v$major.x

# What Vite asks for.
is_recent='const [major, minor] = process.versions.node.split(".").map(Number);
process.exit(major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19) ? 0 : 1)'

download() {
    platform=$(uname -sm | tr 'A-Z ' 'a-z-' | sed 's/x86_64/x64/; s/aarch64/arm64/')
    mkdir -p "$cache" && scratch=$(mktemp -d "$cache/node.XXXXXX") || return 1
    trap 'rm -rf "$scratch"' EXIT
    listed=$(curl -fsSL "$releases/SHASUMS256.txt" | grep -- "-$platform.tar.gz$") || return 1
    archive=${listed##* }
    curl -fsSL -o "$scratch/$archive" "$releases/$archive" &&
        (cd "$scratch" && echo "$listed" | $(command -v sha256sum || echo shasum -a 256) -c >&2 && tar xzf "$archive") &&
        rm -rf "$cache/node" && mv "$scratch/${archive%.tar.gz}" "$cache/node"
}

command -v npm >/dev/null && node -e "$is_recent" 2>/dev/null && exit 0
conda_install "$cache/node" "nodejs=$major" || download || {
    echo "Node.js could not be installed. The viewer and the tests need version 20.19, or 22.12 or later." >&2
    exit 1
}
