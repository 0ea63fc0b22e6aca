# SPDX-License-Identifier: GPL-2.0
# The project's commands; see "make help". Kbuild describes the module itself.

KDIR		?= /lib/modules/$(shell uname -r)/build
KERNEL		?= 6.12
PORT		?= 8080
TLS_PORT	?= 8443
FUZZ_SECONDS	?= 30
SOAK_SECONDS	?= 1800
GUESTS		?= $(if $(filter debug,$(KERNEL)),2,3)
CASE		= hit-bare
SERVER		= module
PREFIX		?= /usr/local
DKMS		?= $(if $(shell PATH=$$PATH:/usr/sbin:/sbin; command -v dkms),yes,no)
PYTHON		:= $(shell scripts/cache root)/venv/bin/python

MAKEFLAGS	+= --no-print-directory
VM		= scripts/vm run --kernel $(KERNEL)
INSTALLER	= DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' DKMS='$(DKMS)' dist/install

.PHONY: all module tempestad tempestactl run test test-unit test-manual test-self test-e2e \
	conformance conformance-h2 conformance-cache conformance-tls conformance-acme h2spec \
	install uninstall deb test-packages \
	soak coverage fuzz bench bench-micro bench-load bench-host bench-waf profile lint clean help

all: module tempestad tempestactl ## Build the next three (the default)

# BTF is left out because it would need pahole.
module: ## Build tempesta.ko against KDIR
	@test -e "$(KDIR)/Makefile" || { \
		echo "There are no kernel headers in $(KDIR)."; \
		echo "Install linux-headers-$$(uname -r), or set KDIR."; \
		echo '"make run" and "make test" fetch a kernel of their own.'; \
		exit 1; } >&2
	@command -v gcc >/dev/null || scripts/deps build
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" CONFIG_DEBUG_INFO_BTF_MODULES= modules

tempestad: ## Build build/tempestad, which does the TLS handshakes
	@echo '#include <openssl/ssl.h>' | $(CC) $(CPPFLAGS) -E - >/dev/null 2>&1 || \
		scripts/deps build
	$(MAKE) -C tools/tempestad

tempestactl: ## Build build/tempestactl, which checks, starts and watches the module
	@echo '#include <openssl/ssl.h>' | $(CC) $(CPPFLAGS) -E - >/dev/null 2>&1 || \
		scripts/deps build
	$(MAKE) -C tools/tempestactl

install: tempestad tempestactl $(if $(filter no,$(DKMS)),module) ## Install under DESTDIR and PREFIX, through DKMS if present
	@$(INSTALLER) install

uninstall: ## Stop it, and remove all that install put there but the configuration
	@$(INSTALLER) uninstall

deb: ## Build the Debian packages, in build/deb
	@scripts/deps deb
	@scripts/deb

run: ## Serve a demo site through the module, in a guest, on 127.0.0.1:PORT and TLS_PORT
	@scripts/deps vm
	@scripts/demo --kernel $(KERNEL) --port $(PORT) --tls-port $(TLS_PORT)

test: ## Run test-unit, test-self and test-e2e, on KERNEL=6.1, 6.12 or debug
	@scripts/deps vm test python
	@$(MAKE) test-unit
	@$(MAKE) test-self
	@$(MAKE) test-e2e

test-unit: ## Unit and property tests, in user space
	@scripts/deps build test python
	$(MAKE) -j$$(nproc) -O -C tests/unit check
	$(MAKE) -j$$(nproc) -O -C tests/waf check
	$(MAKE) -j$$(nproc) -O -C tests/tempestad check
	$(MAKE) -C tests/property check
	$(MAKE) -j$$(nproc) -C tests/tempestactl check
	@$(MAKE) test-manual

test-manual: tempestactl ## The manual's examples and links; a part of test-unit
	@scripts/deps manual python
	$(PYTHON) -m pytest -q -p no:cacheprovider --tb=short tests/manual $(PYTEST_ARGS)

test-self: ## Self-tests, in the guest's kernel
	@scripts/deps vm
	$(VM) -- scripts/vm exec tests/selftests/run.sh

test-e2e: ## End-to-end tests, in GUESTS guests; PYTEST_ARGS go to pytest
	@scripts/deps vm test python go
	@scripts/cache dokuwiki >/dev/null
ifeq ($(GUESTS),1)
	$(VM) --cpus 2 -- $(PYTHON) -m pytest tests/e2e $(PYTEST_ARGS)
else
	@scripts/kmod --kernel $(KERNEL) . TFW_SELFTESTS=1 >/dev/null
	VM_KERNEL=$(KERNEL) VM_CPUS=2 \
		$(PYTHON) -m pytest tests/e2e --guests $(GUESTS) $(PYTEST_ARGS)
endif

test-packages: ## The packages and "make install", in a Debian guest; needs root
	@scripts/deps vm python deb packages
	$(PYTHON) -m pytest tests/packages $(PYTEST_ARGS)

conformance: conformance-h2 conformance-cache conformance-tls ## The next three outside suites

h2spec:
	@scripts/deps vm test go
	cd tests/conformance/h2spec && go build -o $(CURDIR)/build/h2spec \
		github.com/summerwind/h2spec/cmd/h2spec

conformance-h2: h2spec ## h2spec
	H2SPEC=$(CURDIR)/build/h2spec \
		$(VM) --config tests/conformance/h2spec/tempesta.conf -- \
		tests/conformance/h2spec/run.sh

conformance-cache: ## The HTTP caching tests, with nginx and Varnish beside it
	@scripts/deps vm test varnish node
	@tests/conformance/cache/run.sh --fetch
	$(VM) --config tests/conformance/cache/tempesta.conf -- \
		tests/conformance/cache/run.sh

conformance-tls: h2spec ## h2spec over TLS
	@scripts/deps tls
	H2SPEC=$(CURDIR)/build/h2spec $(VM) -- tests/conformance/tls/run.sh

conformance-acme: ## testssl.sh, and certbot with a local Pebble
	@scripts/deps vm test tls
	$(VM) -- tests/conformance/acme/run.sh

fuzz: ## Run each fuzzer for FUZZ_SECONDS
	@scripts/deps build fuzz
	$(MAKE) -j$$(nproc) -O -C tests/fuzz run FUZZ_SECONDS=$(FUZZ_SECONDS)
	$(MAKE) -j$$(nproc) -O -C tests/tempestad run FUZZ_SECONDS=$(FUZZ_SECONDS)

soak: ## Mixed traffic, reloads, purges and restarts for SOAK_SECONDS, on the debug kernel
	@scripts/deps vm test python
	SOAK_SECONDS=$(SOAK_SECONDS) scripts/vm run --kernel debug --cpus 4 -- \
		$(PYTHON) -m pytest tests/e2e/reliability/soak.py $(PYTEST_ARGS)

coverage: ## The lines of the portable code that unit tests and fuzzers reach
	@scripts/deps build fuzz python
	FUZZ_SECONDS=$(FUZZ_SECONDS) scripts/coverage

bench: ## Run the next three in order
	@$(MAKE) bench-micro
	@$(MAKE) bench-load
	@$(MAKE) bench-waf

bench-micro: ## The parser and string routines beside their peers, natively; an FPU section
	@scripts/deps vm bench
	$(MAKE) -C bench/micro run
	$(MAKE) -C bench/micro fpu KERNEL=$(KERNEL)

bench-load: ## The module beside other proxies, in a guest
	@scripts/deps vm bench waf python
	PYTHONPATH=$(CURDIR)/scripts $(PYTHON) bench/load/run.py $(BENCH_ARGS)

bench-waf: ## Inspection's dearest inputs, and its score beside ModSecurity
	@scripts/deps vm waf python
	$(MAKE) -j$$(nproc) -C tests/waf
	$(PYTHON) bench/waf/cost.py
	$(PYTHON) bench/waf/run.py $(WAF_ARGS)

bench-host: ## Rate and latency on another machine, HOST=user@machine; asks first
	@test "$(origin HOST)" = "command line" || { \
		echo "Name the machine: make bench-host HOST=user@machine" >&2; exit 1; }
	@scripts/deps bench python
	$(PYTHON) bench/load/host.py '$(HOST)' $(BENCH_ARGS)

profile: ## Top symbols and a flame graph of the load benchmark's CASE on SERVER
	@scripts/deps vm bench waf python
	$(PYTHON) bench/load/run.py --case '$(CASE)' --server '$(SERVER)' \
		--runs 1 --profile --flame $(BENCH_ARGS)

lint: ## Run every linter, or those named in CHECKS
	@scripts/deps vm lint python
	scripts/lint $(CHECKS)

clean: ## Remove what was built; the cache of kernels stays
	rm -rf .hypothesis .mypy_cache .pytest_cache .ruff_cache
	find . -name .git -prune -o \( -name build -o -name __pycache__ \
		-o -name '*.o' -o -name '*.ko' \
		-o -name '*.mod' ! -name go.mod \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name '.*.d' \
		-o -name Module.symvers -o -name modules.order \) \
		-prune -exec rm -rf {} +

help: ## List these commands
	@awk -F ':.*## ' 'NF == 2 && /^[a-z]/ { \
		printf "make %-17s %s\n", $$1, $$2 }' Makefile
