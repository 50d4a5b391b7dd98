#!/bin/sh
# fuzz.sh SECONDS [TARGET...] runs each target, or all, from fresh seeds and any earlier corpus.
# With 0 seconds it only replays the seeds, and needs no cargo-fuzz.
set -eu
cd "$(dirname "$0")/../fuzz"
seconds=$1
shift
targets=${*:-$(ls fuzz_targets | sed 's/\.rs$//')}
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/target}"
seeds=$CARGO_TARGET_DIR/seeds
rm -rf "$seeds"

if [ "$seconds" -eq 0 ]; then
    cargo build --locked --bins --example seeds
    "$CARGO_TARGET_DIR/debug/examples/seeds" "$seeds"
    for target in $targets; do
        echo "Replaying $target"
        log=$("$CARGO_TARGET_DIR/debug/$target" "$seeds/$target"/* 2>&1) || { echo "$log"; exit 1; }
    done
    exit
fi

cargo fuzz --version >/dev/null 2>&1 || cargo install --locked cargo-fuzz
cargo run --locked --example seeds -- "$seeds"
for target in $targets; do
    # All parties of an MPC run share this process.
    case $target in run_mldsa_mpc | run_mldsa_2pc) megabytes=4096 ;; *) megabytes=1024 ;; esac
    mkdir -p "corpus/$target"
    cargo fuzz run --sanitizer "${SANITIZER:-none}" --codegen-units 16 "$target" \
        "corpus/$target" "$seeds/$target" -- \
        -max_total_time="$seconds" -rss_limit_mb="$megabytes" -timeout=300
done
