#!/bin/sh
# Installs MinIO, the S3 server that the tests of backups start, unless it is on the PATH. It goes into the cache, where
# they find it, and comes from conda-forge.
set -eu
cd "$(dirname "$0")/.."
. scripts/conda.sh

command -v minio >/dev/null && exit 0
conda_install "$cache/minio" minio-server || {
    echo "MinIO could not be installed. The tests need minio on the PATH, or micromamba to fetch it." >&2
    exit 1
}
