#!/bin/sh
# Installs what the build needs and this machine lacks: a C compiler, make and m4 (for aws-lc and
# GMP), and Rust. With the argument `tests`, also nats-server and an OpenSSL that knows ML-DSA.
set -eu
cd "$(dirname "$0")/.."

has() { command -v "$1" >/dev/null 2>&1; }

install_packages() {
    if ! has apt-get; then
        echo "error: please install these first: $*" >&2
        return 1
    fi
    as_root=
    [ "$(id -u)" -eq 0 ] || as_root=sudo
    $as_root apt-get update -qq &&
        $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
}

has cc && has c++ && has make || install_packages build-essential
has m4 || install_packages m4
has openssl || install_packages openssl

if ! has cargo; then
    has curl || install_packages curl ca-certificates
    echo "Installing Rust with rustup, in ~/.cargo and ~/.rustup"
    installer=$(curl --proto '=https' -fsSL https://sh.rustup.rs)
    echo "$installer" | sh -s -- -y --no-modify-path
fi

needed=$(sed -n 's/^rust-version = "1\.\([0-9]*\)"/\1/p' Cargo.toml)
minor_version() { cargo --version | cut -d. -f2; }
if [ "$(minor_version)" -lt "$needed" ]; then
    ! has rustup || rustup update stable
    if [ "$(minor_version)" -lt "$needed" ]; then
        echo "error: tss needs Rust 1.$needed or later, and this is $(cargo --version)" >&2
        exit 1
    fi
fi

[ "${1:-}" = tests ] || exit 0

# A subshell, so that the scratch directory goes when it ends. Cargo fetches OpenSSL's source.
build_openssl() (
    prefix=$PWD/target/openssl
    log=$prefix/build.log
    echo "Building OpenSSL, which takes a few minutes; see $log"
    mkdir -p "$prefix/bin" && scratch=$(mktemp -d) || exit
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch" &&
        cargo init --quiet --lib --vcs none --name scratch &&
        cargo add --quiet openssl-src@300.5 &&
        cargo vendor --quiet >/dev/null &&
        cd vendor/openssl-src/openssl &&
        perl Configure no-shared no-module no-docs no-tests no-asm -O0 >"$log" 2>&1 &&
        make -s -j "$(getconf _NPROCESSORS_ONLN)" build_programs >>"$log" 2>&1 &&
        mv -f apps/openssl "$prefix/bin/openssl"
)

install_openssl() {
    rm -rf target/openssl
    has micromamba && micromamba create --quiet --yes --prefix "$PWD/target/openssl" \
        --override-channels --channel conda-forge 'openssl>=3.5' && return
    build_openssl
}

# OpenSSL has known ML-DSA since 3.5.
knows_ml_dsa() { "$1" list -signature-algorithms 2>/dev/null | grep -q ML-DSA; }

# The tests prefer the one in target.
has_new_openssl() {
    if [ -e target/openssl/bin/openssl ]; then
        knows_ml_dsa target/openssl/bin/openssl
    else
        knows_ml_dsa openssl
    fi
}

# A test that lacks one of these fails.
has nats-server || [ -x /usr/sbin/nats-server ] || install_packages nats-server ||
    echo "warning: some tests will fail without nats-server" >&2
[ -n "${TSS_OPENSSL:-}" ] || has_new_openssl || install_openssl ||
    echo "warning: some tests will fail until TSS_OPENSSL names OpenSSL 3.5 or later" >&2
