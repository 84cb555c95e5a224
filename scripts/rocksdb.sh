#!/bin/sh
# Points cargo at one prebuilt RocksDB. Without it, cargo compiles RocksDB's C++ again for each profile and for clippy.
# The library comes from conda-forge if there is an installer for that, and is otherwise compiled once and kept.
set -eu
cd "$(dirname "$0")/.."
. scripts/conda.sh

config=.cargo/rocksdb.toml
marker="# Written by scripts/rocksdb.sh. Delete this file to build RocksDB from source."

# The user's own choices stand.
[ -n "${ROCKSDB_LIB_DIR:-}" ] && exit 0
[ -e "$config" ] && ! grep -qF "$marker" "$config" && exit 0

version=$(sed -n '/^name = "librocksdb-sys"/{n;s/.*+\(.*\)"/\1/p;}' Cargo.lock)
prebuilt=$cache/rocksdb-$version
compiled=$cache/rocksdb-$version-static

compile() {
    echo "Compiling RocksDB $version once, into $compiled. This is slow; with micromamba a prebuilt one is used." >&2
    rm -f "$config"
    cargo build --locked --release --package worldd-chunk-store --target-dir target/rocksdb
    mkdir -p "$compiled"
    cp target/rocksdb/release/build/librocksdb-sys-*/out/librocksdb.a "$compiled/partial"
    mv "$compiled/partial" "$compiled/librocksdb.a"
    rm -rf target/rocksdb
}

if [ ! -e "$compiled/librocksdb.a" ] && conda_install "$prebuilt" "rocksdb=$version=*default"; then
    settings="ROCKSDB_LIB_DIR = '$prebuilt/lib'"
else
    [ -e "$compiled/librocksdb.a" ] || compile
    settings="ROCKSDB_LIB_DIR = '$compiled'
ROCKSDB_STATIC = '1'"
fi
mkdir -p .cargo
printf '%s\n[env]\n%s\n' "$marker" "$settings" >"$config"
