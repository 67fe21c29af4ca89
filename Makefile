# The Go language host and the lab build with these settings. Any others would compile everything twice.
export CGO_ENABLED := 0
export GOFLAGS := -buildvcs=false -trimpath
LDFLAGS := -ldflags '-w -s'

MODULES := . tests/lab
UNITS = $(shell go list ./... | grep -Ev '/tests/(e2e|bench)$$')
# Some tests of these need etcd or pulumi, which the lab builds. `make unit` runs the rest, and `make e2e` with no ARGS all.
LAB_UNITS = $(shell go list ./internal/cli/automation ./internal/lifecycle/survivor)
SCRIPTS = $(shell git ls-files '*.sh' .ci/run)
# The end-to-end suites get a lab of their own, and leave the cluster of `make up` alone.
SUITE_LAB := SLIPWAY_LAB_DIR=/var/lib/slipway-lab/suite-$(shell pwd | cksum | cut -d' ' -f1)
# Arguments for the end-to-end suites, such as -run TestUpgrade.
ARGS :=
LAB_ARGS :=
# The package that runs in the lab.
SUITE := ./tests/e2e

# What `make dist` builds, and where.
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
VERSION = $(shell git describe --tags --always --dirty)
DIST := dist
# Generated SDKs carry the plugin's version.
PLUGIN := github.com/slipway/slipway/internal/plugin

.PHONY: build dist up down test lint unit race e2e soak bench

build:
	go build $(LDFLAGS) -o bin/ ./cmd/slipway
	cd tests/lab && go build $(LDFLAGS) -o ../../bin/ ./cmd/lab

dist:
	mkdir -p '$(DIST)'
	set -e; for platform in $(PLATFORMS); do \
		work=$$(mktemp -d); \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -ldflags '-w -s -X main.release=$(VERSION) -X $(PLUGIN).release=$(VERSION)' -o "$$work/" ./cmd/slipway; \
		cp LICENSE "$$work"; \
		tar -czf '$(DIST)'"/slipway_$(VERSION)_$${platform%/*}_$${platform#*/}.tar.gz" -C "$$work" $$(ls "$$work"); \
		rm -r "$$work"; \
	done
	cd '$(DIST)' && $$(command -v sha256sum || echo shasum -a 256) slipway_$(VERSION)_*.tar.gz >checksums.txt

up:
	cd tests/lab && go build $(LDFLAGS) -o ../../bin/ ./cmd/lab
	bin/lab up
	@echo 'Building the program and its provider. The first time takes some minutes.'
	go build $(LDFLAGS) -o bin/slipway-program .
	go build $(LDFLAGS) -o bin/ ./cmd/...
	bin/lab exec -- pulumi up --yes --skip-preview --stack local
	bin/lab exec -- kubectl get nodes -o wide

down:
	cd tests/lab && go build $(LDFLAGS) -o ../../bin/ ./cmd/lab
	bin/lab down
	$(SUITE_LAB) bin/lab down

test: lint unit e2e

lint:
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')) && test -z "$$unformatted" || { echo "gofmt: $$unformatted"; exit 1; }
	for module in $(MODULES); do (cd $$module && go vet ./...) || exit 1; done
	for module in $(MODULES); do (cd $$module && $(CURDIR)/tests/linter.sh golangci-lint run ./...) || exit 1; done
	tests/linter.sh shellcheck $(SCRIPTS)
	tests/linter.sh actionlint examples/ci/github-actions.yml
	tests/linter.sh promtool check rules examples/watch/alerts.yaml
	tests/linter.sh promtool test rules examples/watch/alerts_test.yaml
	tests/linter.sh promtool check metrics <internal/watch/metrics/testdata/metrics.txt

unit:
	go test $(LDFLAGS) -timeout 30m $(filter-out $(LAB_UNITS),$(UNITS))
	go test $(LDFLAGS) -short $(LAB_UNITS)
	cd tests/lab && go test $(LDFLAGS) ./...

# The detector needs a C compiler, and every package compiled once more. Pulumi's are large, and so are left unoptimised.
race:
	CGO_ENABLED=1 go test -race -short -timeout 30m -gcflags 'github.com/pulumi/...=-N -l -dwarf=false' $(LDFLAGS) $(UNITS)

# Compiling comes first, so that it takes no CPU from a cluster that is being timed.
e2e: build
	go build $(LDFLAGS) -o bin/slipway-program .
	go build $(LDFLAGS) -o bin/ ./cmd/pulumi-resource-slipway
	$(SUITE_LAB) bin/lab down
	$(SUITE_LAB) bin/lab up --kubernetes v1.33.4 $(LAB_ARGS)
	$(if $(ARGS),,$(SUITE_LAB) bin/lab exec -- go test $(LDFLAGS) -count 1 $(LAB_UNITS) &&) \
		$(SUITE_LAB) bin/lab exec -- go test $(LDFLAGS) -count 1 -timeout 3h -v $(SUITE) $(ARGS); \
		status=$$?; $(SUITE_LAB) bin/lab down && exit $$status

soak: race
	$(MAKE) e2e LAB_ARGS='--aws --cilium --languages --kubernetes v1.36.8,v1.36.8+vmware.1,v1.37.3' ARGS="-soak $(ARGS)"

# The log goes to standard error, and the figures to standard output.
bench:
	@mkdir -p bin && : >bin/figures.txt
	@$(MAKE) e2e SUITE=./tests/bench ARGS="-run TestBench -figures $(CURDIR)/bin/figures.txt $(ARGS)" >&2
	@cat bin/figures.txt
