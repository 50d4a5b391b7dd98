export PATH := $(PATH):$(HOME)/.cargo/bin

.PHONY: demo test vectors slow-tests slow fuzz checks constant-time adoption survey charts lint card setup test-setup

demo: setup
	cargo run --locked --release -p tss-cli -- demo README.md

test: test-setup
	cargo test --locked --workspace

# Reads the public vectors from $TSS_VECTORS, or else from ../shared/vectors.
vectors: test-setup
	cargo test --locked --workspace --tests -- --ignored --skip slow

# The other ignored tests take minutes, and have `slow` in their names.
slow-tests: test-setup
	cargo test --locked --workspace --tests -- --ignored slow

# Eleven processes, of which seven sign by MPC. It takes minutes, and 10 GB of memory.
slow: setup
	cargo run --locked --release -p tss-cli -- demo README.md --scheme ml-dsa-44-mpc --threshold 7 --parties 11

# SECONDS=0 only replays the seeds.
SECONDS = 600
fuzz: setup
	sh scripts/fuzz.sh $(SECONDS) $(TARGETS)

checks: test-setup
	mkdir -p target/checks/target && ln -sfn ../../openssl target/checks/target/openssl
	cargo run --locked --manifest-path tools/Cargo.toml -p delete-checks -- $(CRATES)

# It needs valgrind and binutils.
constant-time: setup
	cargo run --locked --release --manifest-path tools/Cargo.toml -p constant-time -- $(SCHEMES)

adoption: setup
	sh scripts/adoption.sh

survey: setup
	cargo build --locked --release -p tss-cli
	cargo bench --locked --bench survey -- "$${CARGO_TARGET_DIR:-$(CURDIR)/target}/release/tss" $(WORD)

charts: setup
	cargo run --locked --release --manifest-path benches/peers/Cargo.toml -- --charts docs/charts

# The fuzzers, the tools and the peer benchmark stand outside the workspace, and share its build directory here.
# The feature `pcsc` needs pkg-config and libpcsclite-dev; the peers cmake, libgmp-dev and libssl-dev;
# the tools valgrind.
lint: export CARGO_TARGET_DIR ?= $(CURDIR)/target
lint: setup
	for dir in . fuzz tools benches/peers benches/peers/polytune; do \
		cargo fmt --manifest-path $$dir/Cargo.toml --all -- --check && \
		cargo clippy --manifest-path $$dir/Cargo.toml --locked --workspace --all-targets -- -D warnings || exit; \
	done
	cargo check --locked --workspace
	cargo check --locked -p tss --no-default-features
	cargo clippy --locked -p tss-frost-card --no-default-features -- -D warnings
	cargo clippy --locked -p tss-frost-card --features pcsc -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --locked --workspace --no-deps

# Links the card's applet for a Cortex-M4, after `rustup target add thumbv7em-none-eabi`.
card: setup
	@sh crates/tss-frost-card/footprint/measure.sh

setup:
	@sh scripts/setup.sh

test-setup:
	@sh scripts/setup.sh tests
