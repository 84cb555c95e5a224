# `make run` and `make test` install what they need. See README.md.

# Where scripts/setup.sh puts rustup's tools, if it has to install them.
export PATH := $(PATH):$(or $(CARGO_HOME),$(HOME)/.cargo)/bin

.PHONY: run build test lint bench generate setup

## Serves a terrain world from ./worldd-data. Pass flags as ARGS="--seed 7".
run: build
	exec target/release/worldd serve $(ARGS)

## Puts worldd and worldd-loadtest in target/release, and the example clients in target/release/examples.
build: setup
	cargo build --locked --release --workspace --bins --example bot --example builder

test: lint
	cargo test --locked --workspace --no-fail-fast
	scripts/examples.sh

lint: setup
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --workspace --no-deps --lib

## Runs every benchmark, or one: BENCH=pregen, tiers, light, job, nodes, spread, crowd or idle.
bench: build
	cargo bench --locked --workspace --bench '$(or $(BENCH),*)'

## Regenerates the code of the wire protocol after a change to its schema.
generate:
	scripts/generate.sh

setup:
	@scripts/setup.sh
	@scripts/rocksdb.sh
