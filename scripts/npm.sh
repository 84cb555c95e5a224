#!/bin/sh
# Installs the npm packages of clients/, unless they are as the lock file says.
set -eu
cd "$(dirname "$0")/../clients"
command -v npm >/dev/null || {
    echo "npm was not found; it comes with Node.js 20.19 or later" >&2
    exit 127
}
cmp -s package-lock.json node_modules/.installed || {
    npm ci --include=dev --no-audit --no-fund --loglevel=error >&2
    cp package-lock.json node_modules/.installed
}
