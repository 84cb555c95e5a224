#!/bin/sh
# Usage: schemathesis.sh [SECONDS [FLAG...]]
# Has Schemathesis make requests from docs/openapi.json, to a daemon on loopback and a temporary folder.
# WORLDD_BIN and SCHEMATHESIS name other programs than target/debug/worldd and the one that this installs.
set -eu
cd "$(dirname "$0")/.."
seconds=${1:-120}
[ $# -eq 0 ] || shift
built=$(realpath "${CARGO_TARGET_DIR:-target}")
tester=${SCHEMATHESIS:-$built/schemathesis/bin/schemathesis}
if [ ! -x "$tester" ]; then
    "${PYTHON:-python3}" -m venv "$built/schemathesis"
    "$built/schemathesis/bin/python" -m pip install --quiet --disable-pip-version-check 'schemathesis~=4.32'
fi

scratch=$(mktemp -d)
"${WORLDD_BIN:-$built/debug/worldd}" serve --data "$scratch/data" --game games/starter \
    --listen 127.0.0.1:0 --http 127.0.0.1:0 >"$scratch/log" 2>&1 &
daemon=$!
trap 'kill $daemon 2>/dev/null && wait $daemon; rm -rf "$scratch"' EXIT
until [ -e "$scratch/data/endpoint.json" ]; do
    kill -0 $daemon 2>/dev/null || { cat "$scratch/log" >&2 && exit 1; }
    sleep 0.1
done
field() { sed -n "s/.*\"$1\": *\"\([^\"]*\)\".*/\1/p" "$scratch/data/endpoint.json"; }

# With made-up names, nearly every answer would be 404. The routes that make or remove a world get those.
cat >"$scratch/schemathesis.toml" <<'END'
[parameters]
"path.world" = "main"

[[operations]]
include-name = ["DELETE /v1/worlds/{world}", "PUT /v1/worlds/{world}/snapshot"]
parameters = { "path.world" = "other" }
END

# Left out: what changes the token, and what would read, write or dial a place that the request names.
excluded='^/v1/(admin-token|token-key|backups|worlds/.world./(restore|repair))$'
checks=not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance
checks=$checks,response_schema_conformance,ignored_auth
status=0 schema=$PWD/docs/openapi.json
(cd "$scratch" && NO_PROXY=127.0.0.1 no_proxy=127.0.0.1 "$tester" run "$schema" --url "$(field http)" \
    --header "Authorization: Bearer $(field admin_token)" --exclude-path-regex "$excluded" --checks "$checks" \
    --max-time "$seconds" --request-timeout 60 --max-redirects 0 --suppress-health-check all "$@") || status=$?

if grep -A2 panicked "$scratch/log" || ! kill -0 $daemon; then
    echo "The daemon has panicked or ended." >&2
    exit 1
fi
exit $status
