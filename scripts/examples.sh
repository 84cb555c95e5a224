#!/bin/sh
# Runs the examples that `cargo test` has built: each client in the world of an embedded server.
set -eu
cd "$(dirname "$0")/.."
built=${CARGO_TARGET_DIR:-target}/debug
scratch=$(mktemp -d)
server=
trap 'kill $server 2>/dev/null || true; rm -rf "$scratch"' EXIT

serve() {
    data=$scratch/$1
    "$built/examples/$1" "$data" >"$scratch/$1.log" &
    server=$!
    until grep -q "$2" "$scratch/$1.log"; do
        kill -0 "$server"
        sleep 0.1
    done
}

stop() {
    kill "$server"
    wait "$server"
}

serve embed serving
"$built/examples/bot" "$data" >/dev/null
stop
"$built/worldd" census --data "$data" --json | grep -q '"glass":48,"lamp":1,"oak_log":3'

serve doorbell 'None: bell'
"$built/examples/builder" "$data" bob --wreck 0,2,-3 0,3,-3 >/dev/null
stop
grep -q 'Broken at 0,1,-3 by Some' "$scratch/doorbell.log"

serve playground serving
"$built/examples/bot" "$data" >/dev/null
stop
"$built/worldd" verify --data "$data" --json | grep -q '"nodes":1'

# These bring their own clients, and end once those have seen what they should.
for example in paintball maze crates ship; do
    timeout 120 "$built/examples/$example" >/dev/null
done
echo "examples: ok"
