#!/bin/sh
# Installs what a build needs: a C++ compiler, libclang (for RocksDB's bindings) and Rust.
# With the argument `tests`, also Chromium and Python's venv; with `cluster`, protoc, for etcd's client.
# Where it can't, it prints the one line that does.
set -eu

rust=1.95

have() { command -v "$1" >/dev/null; }

have_libclang() {
    [ -n "${LIBCLANG_PATH:-}" ] && return 0
    # The library, and the compiler's own headers that come with it.
    [ -n "$(find /usr/lib /usr/lib64 /usr/local/lib -maxdepth 3 -name 'libclang*.so*' ! -name '*cpp*' 2>/dev/null)" ] &&
        [ -n "$(find /usr/lib /usr/lib64 /usr/local/lib -maxdepth 6 -path '*clang*' -name stddef.h 2>/dev/null)" ]
}

have_rust() {
    have cargo && [ "$(printf '%s\n' "$rust" "$(rustc --version | cut -d' ' -f2)" | sort -V | head -n1)" = "$rust" ]
}

stop() {
    printf '%s Run this, then try again:\n\n    %s\n\n' "$1" "$2" >&2
    exit 1
}

as_root() {
    echo "Installing system packages: $1" >&2
    if [ "$(id -u)" = 0 ]; then
        sh -c "$1" >&2
    elif [ -t 0 ]; then
        have sudo && sudo sh -c "$1" >&2
    else
        have sudo && sudo -n sh -c "$1" >&2
    fi || stop "The build needs system packages that could not be installed." "sudo sh -c '$1'"
}

# Takes what is wanted in words, and its packages for apt, dnf and pacman.
install_packages() {
    if have apt-get; then
        as_root "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $2"
    elif have dnf; then
        as_root "dnf install -y $3"
    elif have pacman; then
        as_root "pacman -S --needed --noconfirm $4"
    else
        stop "This needs $1." "(your package manager) install $2"
    fi
}

if [ "$(uname)" = Darwin ]; then
    xcode-select -p >/dev/null 2>&1 || stop "The build needs Apple's command line tools." "xcode-select --install"
elif ! have c++ || ! have_libclang; then
    install_packages "a C++ compiler and libclang" "g++ libclang-dev" "gcc-c++ clang-devel" "gcc clang"
fi

if [ "${1:-}" = tests ]; then
    have "${CHROMIUM:-chromium}" || install_packages "Chromium, or its path in CHROMIUM" chromium chromium chromium
    "${PYTHON:-python3}" -c 'import ensurepip' 2>/dev/null ||
        install_packages "Python with venv" python3-venv python3 python
fi

if [ "${1:-}" = cluster ]; then
    # Its own .proto files may come in another package.
    "${PROTOC:-protoc}" -o /dev/null google/protobuf/struct.proto 2>/dev/null ||
        install_packages "protoc, or its path in PROTOC" "protobuf-compiler libprotobuf-dev" "protobuf-compiler protobuf-devel" protobuf
fi

if ! have_rust; then
    install_rustup="curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain none"
    have rustup || sh -c "$install_rustup" >&2 || true
    # For this folder only, so that the user's default toolchain stays as it is.
    { have rustup && rustup toolchain install "$rust" --component clippy,rustfmt >&2 && rustup override set "$rust" >&2; } ||
        stop "The build needs Rust $rust or later." "curl --proto '=https' -sSf https://sh.rustup.rs | sh"
fi

if ! cargo clippy --version >/dev/null 2>&1 || ! cargo fmt --version >/dev/null 2>&1; then
    # Only `make test` needs these, and it names what is missing.
    rustup component add clippy rustfmt >&2 || true
fi
