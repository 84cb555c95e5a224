#!/bin/sh
# Cargo's RUSTC_WORKSPACE_WRAPPER while fuzzing. It adds libFuzzer's coverage to the workspace's crates alone, so the
# libraries that the tests were built with are used as they are.
case ${CARGO_CRATE_NAME:-} in
'' | build_script_* | worldd_derive | worldd_worldgen | worldd_physics) exec "$@" ;;
esac
exec "$@" -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares
