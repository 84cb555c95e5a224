#!/bin/sh
# Installs MinIO and etcd, which the tests and `make cluster` start, unless they are on the PATH. They go into the cache,
# where those find them, and come from conda-forge.
set -eu
cd "$(dirname "$0")/.."
. scripts/conda.sh

for pair in minio:minio-server etcd:etcd; do
    program=${pair%:*}
    command -v "$program" >/dev/null || conda_install "$cache/$program" "${pair#*:}" || {
        echo "$program could not be installed. Put it on the PATH, or micromamba to fetch it." >&2
        exit 1
    }
done
