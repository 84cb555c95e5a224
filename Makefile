# `make run` and `make test` install what they need. See README.md.

# Where the scripts put Node.js and rustup's tools, if they have to install them.
export PATH := $(shell . scripts/conda.sh && echo "$$cache")/node/bin:$(PATH):$(or $(CARGO_HOME),$(HOME)/.cargo)/bin

PYTHON_TOOLS := $(CURDIR)/target/venv/bin

.PHONY: run build test lint bench bench-clients dist soak fuzz generate setup test-setup

## Serves a terrain world from ./worldd-data. Pass flags as ARGS="--seed 7".
run: build
	exec target/release/worldd serve $(ARGS)

## Puts worldd and worldd-loadtest in target/release, and the example clients in target/release/examples.
build: setup
	cargo build --locked --release --workspace --bins --example bot --example builder

test: lint
	cargo test --locked --workspace --no-fail-fast
	scripts/examples.sh
	cd clients/python && "$(PYTHON_TOOLS)/pytest" -q
	cd clients && npm test

lint: test-setup
	cargo fmt --all --check
	cd clients && npm run lint
	"$(PYTHON_TOOLS)/ruff" check clients
	"$(PYTHON_TOOLS)/ruff" format --check clients
	cd clients/python && "$(PYTHON_TOOLS)/mypy"
	cargo clippy --locked --workspace --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --workspace --no-deps --lib

## Runs every benchmark of the server, or one: BENCH=speed, tiers, light, job, nodes, scripts, idle or trials. PARTS picks parts of speed or trials.
bench: build
	cargo bench --locked --workspace --bench '$(or $(BENCH),*)' -- $(PARTS)

## Times the viewer, the TypeScript library and the Python client.
bench-clients: build test-setup
	cd clients && WORLDD_BIN=target/release/worldd npm run bench -w viewer -w typescript
	"$(PYTHON_TOOLS)/python" clients/python/tools/bench.py

## Packs a release archive in target/dist.
dist: build
	scripts/dist.sh

## Runs the simulation on many more seeds than `make test` does.
soak: setup
	WORLDD_SEEDS=$(or $(SEEDS),5000) cargo test --locked --workspace --test simulation

## Fuzzes every parser, or TARGETS, for SECONDS each.
fuzz: setup
	scripts/fuzz.sh $(or $(SECONDS),600) $(TARGETS)

## Regenerates the code of the wire protocol after a change to its schema.
generate:
	scripts/generate.sh
	python3 clients/python/tools/generate.py
	scripts/npm.sh && cd clients && npm run generate -w typescript

setup:
	@scripts/setup.sh
	@scripts/rocksdb.sh
	@scripts/node.sh || echo "The daemon will have no viewer." >&2

test-setup: setup
	@scripts/setup.sh tests
	@scripts/npm.sh
	@scripts/python.sh
	@scripts/minio.sh
