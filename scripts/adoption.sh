#!/bin/sh
# adoption.sh [CHECK...] checks the workspace as others get it. Those by git URL see the last commit.
set -eu
cd "$(dirname "$0")/.."
root=$PWD
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$root/target}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

features() {
    for feature in $(sed -n '/^\[features\]/,/^$/s/ = .*//p' crates/tss/Cargo.toml); do
        cargo check --locked -p tss --no-default-features --features "$feature"
    done
}

wasm() {
    if rustup target add wasm32-unknown-unknown; then
        cargo check --locked -p tss --target wasm32-unknown-unknown --no-default-features \
            --features dkls,frost,mldsa-2pc,mldsa-tee,pettit
    else
        echo "warning: no wasm32 target could be installed, so that build is unchecked" >&2
    fi
}

licences() {
    PATH=$PATH:$scratch/deny/bin
    cargo deny --version >/dev/null 2>&1 ||
        micromamba create --quiet --yes --prefix "$scratch/deny" \
            --override-channels --channel conda-forge cargo-deny ||
        cargo install --locked cargo-deny
    cargo deny --locked check licenses sources
}

# The README's program, in a crate of its own.
outside() (
    mkdir "$scratch/outside" && cd "$scratch/outside"
    cargo init --quiet --vcs none
    cargo add --quiet tss --git "file://$root" --no-default-features --features frost
    sed -n '/^```rust/,/^```$/p' "$root/README.md" | grep -v '^```' >src/main.rs
    cargo run --quiet
    ! grep -q gmp Cargo.lock || { echo "error: FROST alone builds GMP" >&2; exit 1; }
)

program() {
    cargo install --locked --debug --root "$scratch" --git "file://$root" tss-cli
    "$scratch/bin/tss" demo README.md --out "$scratch/out"
}

packages() {
    cargo package --locked --allow-dirty --workspace --exclude tss-benches --exclude tss-examples
}

for check in ${*:-features wasm licences outside program packages}; do
    "$check"
done
