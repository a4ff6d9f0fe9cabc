# Every target first sets up what it needs in $(VENV). docs/internals/development.md describes them.

PYTHON ?= python3
VENV ?= .venv
SANITIZERS ?= address,undefined
FUZZ_SECONDS ?= 900

BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check
INSTALL_SPEX := $(INSTALL) --no-build-isolation --editable
PYTEST := -m pytest --quiet --numprocesses 2 --dist worksteal
NATIVE_SOURCES := $(shell find spex/native -name '*.[ch]pp')
CXX_SOURCES := $(shell find spex tests benchmarks -name '*.[ch]pp')

export PATH := $(abspath $(BIN)):$(PATH)
# Tests start spex thousands of times, and compiling it anew would triple each start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo course build develop test test-thorough test-libcxx test-windows lint \
  lint-workflows format grammar bench sanitize fuzz clean

demo: build
	$(BIN)/spex '//book[price < 10]/title' corpora/books.xml

course: $(VENV)/.course
	$(BIN)/python notebooks/start.py $(ARGS)

build: $(VENV)/.built

develop: build $(VENV)/.extras

test: develop
	$(BIN)/python $(PYTEST) -m 'not thorough' $(ARGS)

test-thorough: develop
	$(BIN)/python $(PYTEST) -m thorough $(ARGS)

test-libcxx: develop
	VENV=$(VENV) bash .ci/libcxx.sh $(ARGS)

test-windows: $(VENV)/.build-tools
	VENV=$(VENV) bash .ci/windows.sh $(ARGS)

lint-workflows:
	bash .ci/workflows.sh

lint: develop
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/clang-format --dry-run --Werror $(CXX_SOURCES)

format: develop
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(CXX_SOURCES)

grammar: develop
	$(BIN)/python -m spex.flow.cql.grammar.tabulate

bench: develop
	$(BIN)/python -m benchmarks $(ARGS)

fuzz: develop
	set -e; for target in tests/fuzz/*.sh; do bash $$target $(FUZZ_SECONDS); done

clean:
	rm -rf build dist .venv

# The instrumented engine has an environment of its own, so that it never replaces the fast one.
# That borrows all other packages from $(VENV).
RUNTIME := $(if $(findstring thread,$(SANITIZERS)),tsan,asan)
SANITIZED := build/$(RUNTIME)/venv/bin/python
SITE := -c 'import sysconfig; print(sysconfig.get_path("purelib"))'
PURE_PYTHON := benchmarks corpora rewriter viewer tests/test_corpora.py tests/test_oracle.py \
  $(addprefix tests/,course rewriter viewer cli/test_manual.py) \
  $(filter-out %/routing,$(wildcard tests/flow/*))

# Python itself is not instrumented, so the runtime is preloaded, and libstdc++ with it to let it
# intercept exceptions. A finding aborts, because the usual exit code 1 means "no match" in spex.
# The runtime cannot bear libcrypt being loaded late, as by pyftpdlib, nor deep binding, as by py7zr.
sanitize: develop
	$(BIN)/python -m venv --without-pip build/$(RUNTIME)/venv
	$(BIN)/python $(SITE) >"$$($(SANITIZED) $(SITE))/borrowed.pth"
	$(SANITIZED) -m pip install --quiet --disable-pip-version-check --no-build-isolation --no-deps \
	  -C install.strip=false -C build-dir=build/$(RUNTIME)/cmake -C cmake.build-type=None \
	  -C cmake.define.SPEX_REQUIRE_NATIVE=ON -C cmake.define.SPEX_SANITIZE=$(SANITIZERS) --editable .
	LD_PRELOAD="$(foreach each,$(RUNTIME) stdc++ crypt,$$($(CXX) -print-file-name=lib$(each).so))" \
	ASAN_OPTIONS=abort_on_error=1:detect_leaks=0:malloc_context_size=4 \
	UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1 \
	TSAN_OPTIONS=abort_on_error=1:halt_on_error=1 PYTHONMALLOC=malloc PYCRYPTODOME_DISABLE_DEEPBIND=1 \
	$(SANITIZED) $(PYTEST) --capture=sys --native-only -m 'not heavy and not thorough' \
	  $(PURE_PYTHON:%=--ignore=%) $(ARGS)

# PySpark comes as source, and is built without isolation like spex, so it needs setuptools here.
$(VENV)/.build-tools: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(INSTALL) 'pip>=23.1' 'setuptools>=70.1' cmake ninja $$($(BIN)/python -c \
	  'import tomllib; print(*tomllib.load(open("$<", "rb"))["build-system"]["requires"])')
	touch $@

$(VENV)/.built: $(VENV)/.build-tools CMakeLists.txt $(NATIVE_SOURCES)
	$(INSTALL_SPEX) .
	touch $@

$(VENV)/.course: pyproject.toml | $(VENV)/.built
	$(INSTALL_SPEX) '.[course]'
	touch $@

$(VENV)/.extras: pyproject.toml | $(VENV)/.built
	$(INSTALL_SPEX) '.[all,dev]'
	touch $@
