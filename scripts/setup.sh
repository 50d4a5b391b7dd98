#!/bin/sh
# Installs what the build needs and this machine lacks: a C compiler, make and m4 (for aws-lc and
# GMP), OpenSSL (an outside verifier), and Rust.
set -eu
cd "$(dirname "$0")/.."

has() { command -v "$1" >/dev/null 2>&1; }

install_packages() {
    if ! has apt-get; then
        echo "error: please install these first: $*" >&2
        exit 1
    fi
    as_root=
    [ "$(id -u)" -eq 0 ] || as_root=sudo
    $as_root apt-get update -qq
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
