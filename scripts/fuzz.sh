#!/bin/sh
# Usage: fuzz.sh SECONDS [TARGET...]
# Fuzzes each target for that much CPU time. Corpora, logs and findings go to target/fuzz, and the next run builds on them.
# WORLDD_FUZZER names a fuzzer that is built already.
set -eu
cd "$(dirname "$0")/.."
seconds=${1:?name the seconds for each target}
shift
built=${CARGO_TARGET_DIR:-target}
fuzzer=${WORLDD_FUZZER:-$built/debug/examples/libfuzzer}
if [ -z "${WORLDD_FUZZER:-}" ]; then
    RUSTC_WORKSPACE_WRAPPER=$PWD/fuzz/instrument.sh \
        cargo build --locked --workspace --exclude worldd-bucket-store --exclude worldd-cluster \
        --example libfuzzer --features worldd-fuzz/libfuzzer
fi

known=$(WORLDD_FUZZ_TARGET='' "$fuzzer" 2>/dev/null) || true
for target in "$@"; do
    case " $known " in
    *" $target "*) ;;
    *) echo "There is no target $target; the targets are: $known" >&2 && exit 2 ;;
    esac
done

# With no sanitizer, this is what catches an allocation whose size an input chose.
ulimit -v $((4 << 20))
status=0
for target in ${*:-$known}; do
    out=$built/fuzz/$target
    mkdir -p "$out"
    if WORLDD_FUZZ_TARGET=$target WORLDD_FUZZ_SECONDS=$seconds WORLDD_FUZZ_CORPUS=$out RUST_BACKTRACE=1 \
        "$fuzzer" "$out" -artifact_prefix="$out-" -max_len=65536 -timeout=300 -report_slow_units=300 \
        -print_final_stats=1 >"$out.log" 2>&1; then
        awk -v target="$target" '
            / cov: / { sub(/.* cov: /, ""); edges = $1 }
            /^stat::cpu_seconds/ { seconds = $2 }
            /^stat::number_of_executed_units/ { runs = $2 }
            END { printf "%-9s %4d s of CPU %10d inputs %6d edges  no finding\n", target, seconds, runs, edges }' "$out.log"
    else
        status=1
        echo "$target has a finding; see $out.log"
        grep -A1 -E 'panicked at|memory allocation of|ERROR: libFuzzer|Test unit written' "$out.log" || true
    fi
done
exit $status
