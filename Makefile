# `make run` and `make test` install what they need. See README.md.

# Where the scripts put Node.js and rustup's tools, if they have to install them.
export PATH := $(shell . scripts/conda.sh && echo "$$cache")/node/bin:$(PATH):$(or $(CARGO_HOME),$(HOME)/.cargo)/bin

PYTHON_TOOLS := $(CURDIR)/target/venv/bin

# The cluster takes minutes to build, so only those who ask for it get it: FEATURES=cluster.
ALL := --workspace --features cluster
PLAIN := --workspace --exclude worldd-bucket-store --exclude worldd-cluster
CRATES = $(if $(filter cluster,$(FEATURES)),$(ALL),$(PLAIN))

.PHONY: run cluster build test lint bench bench-clients dist soak fuzz generate setup test-setup

## Serves a terrain world from ./worldd-data. Pass flags as ARGS="--seed 7".
run: build
	exec target/release/worldd serve $(ARGS)

## Runs etcd, MinIO and three hosts on this machine. FROM=worldd-data first moves that folder's worlds in.
cluster:
	$(MAKE) build FEATURES=cluster
	@scripts/services.sh
	WORLDD_MIGRATE_FROM="$(FROM)" exec scripts/cluster.sh $(ARGS)

## Puts worldd and worldd-loadtest in target/release, and the example clients in target/release/examples.
build: setup
	@scripts/setup.sh $(FEATURES)
	cargo build --locked --release $(CRATES) --bins --example bot --example builder

test: lint
	"$(PYTHON_TOOLS)/python" -m scripts.art --check
	cargo test --locked $(ALL) --no-fail-fast
	scripts/examples.sh
	cd clients/python && "$(PYTHON_TOOLS)/pytest" -q
	cd clients && npm test

lint: test-setup
	cargo fmt --all --check
	cd clients && npm run lint
	"$(PYTHON_TOOLS)/ruff" check clients scripts/art
	"$(PYTHON_TOOLS)/ruff" format --check clients scripts/art
	cd clients/python && "$(PYTHON_TOOLS)/mypy"
	"$(PYTHON_TOOLS)/mypy" --strict scripts/art
	cargo clippy --locked $(ALL) --all-targets -- -D warnings
	cargo clippy --locked --workspace --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked $(ALL) --no-deps --lib

## Runs every benchmark of the server, or one: BENCH=speed, tiers, light, job, nodes, scripts, idle or trials. PARTS picks parts of speed or trials.
## BENCH=cluster takes FEATURES=cluster, and is otherwise left out.
bench: build
	$(if $(FEATURES),@scripts/services.sh)
	cargo bench --locked $(CRATES) --bench '$(or $(BENCH),$(if $(FEATURES),*,[!c]*))' -- $(PARTS)

## Times the viewer, the TypeScript library and the Python client.
bench-clients: build test-setup
	cd clients && WORLDD_BIN=target/release/worldd npm run bench -w viewer -w typescript
	"$(PYTHON_TOOLS)/python" clients/python/tools/bench.py

## Packs a release archive in target/dist.
dist:
	$(MAKE) build FEATURES=cluster
	scripts/dist.sh

## Runs the simulation on many more seeds than `make test` does.
soak: setup
	WORLDD_SEEDS=$(or $(SEEDS),5000) cargo test --locked $(CRATES) --test simulation

## Fuzzes every parser, or TARGETS, for SECONDS each.
fuzz: setup
	scripts/fuzz.sh $(or $(SECONDS),600) $(TARGETS)

## Regenerates the code of the wire protocol after a change to its schema, and the art of the example games.
generate:
	scripts/generate.sh
	python3 clients/python/tools/generate.py
	scripts/npm.sh && cd clients && npm run generate -w typescript
	python3 -m scripts.art

setup:
	@scripts/setup.sh
	@scripts/rocksdb.sh
	@scripts/node.sh || echo "The daemon will have no viewer." >&2

test-setup: setup
	@scripts/setup.sh tests
	@scripts/npm.sh
	@scripts/python.sh
	@scripts/setup.sh cluster
	@scripts/services.sh
