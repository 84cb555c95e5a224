#!/bin/sh
# Runs etcd, MinIO and three hosts on loopback until it is signalled, with all their files in target/cluster. A host
# that dies is not started again. Arguments go to each `worldd serve`.
# WORLDD_BIN names another program than the release build, WORLDD_CLUSTER_DIR another folder, and WORLDD_FIRST_PORT
# another start for the nine ports.
set -eu
cd "$(dirname "$0")/.."
. scripts/conda.sh
PATH=$PATH:$cache/minio/bin:$cache/etcd/bin

worldd=${WORLDD_BIN:-target/release/worldd}
root=${WORLDD_CLUSTER_DIR:-target/cluster}
port=${WORLDD_FIRST_PORT:-5570}
# The hosts would take it for a mistyped setting.
unset WORLDD_CLUSTER_DIR
etcd=http://127.0.0.1:$((port + 7))
members=http://127.0.0.1:$((port + 8))
s3=127.0.0.1:$port
mkdir -p "$root/minio/worlds"
root=$(cd "$root" && pwd)

hosts=
services=
# The hosts go first, since they need the others to save.
stop() {
    trap '' INT TERM HUP
    for group in "$hosts" "$services"; do
        for id in $group; do kill "$id" 2>/dev/null || true; done
        for id in $group; do wait "$id" 2>/dev/null || true; done
    done
}
trap stop EXIT
trap 'exit 0' INT TERM HUP

# start NAME COMMAND...: in a session of its own where that can be had, so that Ctrl-C reaches only this script.
start() {
    log=$root/$1.log
    shift
    $(command -v setsid || true) "$@" >"$log" 2>&1 </dev/null &
}

# await ID NAME COMMAND...
await() {
    id=$1 name=$2
    shift 2
    for _ in $(seq 600); do
        kill -0 "$id" 2>/dev/null || break
        "$@" >/dev/null 2>&1 && return
        sleep 0.1
    done
    echo "$name has not started:" >&2
    tail -n 5 "$root/$name.log" >&2
    exit 1
}

[ -e "$root/env" ] || (
    umask 077
    echo "export AWS_ACCESS_KEY_ID=worldd AWS_SECRET_ACCESS_KEY=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n') AWS_SESSION_TOKEN=" >"$root/env"
)
. "$root/env"
cat >"$root/cluster.toml" <<END
[cluster]
etcd = ["$etcd"]
bucket = "s3://worlds"
s3_endpoint = "http://$s3"
END

export NO_PROXY='*' MINIO_ROOT_USER="$AWS_ACCESS_KEY_ID" MINIO_ROOT_PASSWORD="$AWS_SECRET_ACCESS_KEY" MINIO_UPDATE=off MINIO_BROWSER=off
start minio minio server --quiet --address "$s3" --certs-dir "$root/minio-certificates" "$root/minio"
services=$!
await $! minio curl -fs --noproxy '*' "http://$s3/minio/health/cluster"
start etcd etcd --data-dir "$root/etcd" --listen-client-urls "$etcd" --advertise-client-urls "$etcd" --auto-compaction-retention 1h \
    --listen-peer-urls "$members" --initial-advertise-peer-urls "$members" --initial-cluster "default=$members"
services="$services $!"
await $! etcd curl -fs --noproxy '*' "$etcd/health"

if [ -n "${WORLDD_MIGRATE_FROM:-}" ]; then
    "$worldd" migrate --to bucket --data "$WORLDD_MIGRATE_FROM" --config "$root/cluster.toml"
fi
for number in 1 2 3; do
    name=host-$number address=127.0.0.1:$((port + number))
    rm -f "$root/$name/endpoint.json"
    start $name env WORLDD_CLUSTER_NAME=$name WORLDD_CLUSTER_LISTEN=127.0.0.1:$((port + 3 + number)) \
        "$worldd" serve --config "$root/cluster.toml" --data "$root/$name" --listen "$address" --http "$address" --no-login-link "$@"
    hosts="$hosts $!"
    await $! $name test -e "$root/$name/endpoint.json"
    echo "$name is process $!, at http://$address"
done
echo "The cluster runs. Its folders and logs are in $root. Ctrl-C saves and stops."
# shellcheck disable=SC2086
wait $services
