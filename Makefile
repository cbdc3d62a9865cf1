# `make demo`, `make test` and `make lint` install what they need into virtual environments here.
PYTHON ?= python3
VENV := .venv
CHECKED := .venv-checked
DOCS := .venv-docs
WHEEL := build/wheel/built
SOURCES := setup.cfg setup.py pyproject.toml \
	$(shell find core $(wildcard plugin/q2_mlsupertree) -type f ! -name '*.so' ! -name '*.pyc' ! -path '*.egg-info/*')

.PHONY: demo docs tutorials generated test test-galaxy test-qiime2 lint benchmark clean

demo: $(VENV)/installed
	mkdir -p build/demo
	$(VENV)/bin/mlsupertree infer examples/studies.nwk --outgroup Outgroup \
		--summary build/demo/summary.json --branches build/demo/branches.tsv \
		--sources build/demo/sources.tsv

# The tests run on an installed copy whose kernels check every array index.
test: $(CHECKED)/installed
	$(CHECKED)/bin/pytest --numprocesses auto --maxprocesses 8 $(ARGS)

# Builds two real QIIME 2 environments, or finds them cached. See docs/developers/qiime2.md.
test-qiime2: $(WHEEL)
	PYTHON=$(PYTHON) plugin/scripts/test.sh $(<D)/*.whl $(ARGS)

# Lints the Galaxy tools and workflows, and tests them on a real server on loopback.
test-galaxy: $(VENV)/installed
	PYTHON=$(PYTHON) galaxy_tools/scripts/test.sh $(VENV)/bin/mlsupertree

lint: $(CHECKED)/installed
	$(CHECKED)/bin/ruff check
	$(CHECKED)/bin/ruff format --check
	$(CHECKED)/bin/mypy
	PYTHONPATH=core:plugin $(CHECKED)/bin/lint-imports

# The copies that follow from the declared options and outputs. It needs the library installed.
generated:
	$(PYTHON) scripts/stub.py
	$(PYTHON) galaxy_tools/scripts/generate.py
	$(PYTHON) plugin/scripts/declarations.py
	$(PYTHON) scripts/reference.py

# The output and pictures that the tutorials show. See docs/developers/manual.md.
tutorials:
	$(PYTHON) scripts/tutorials.py $(PAGES)

docs: $(DOCS)/installed
	$(DOCS)/bin/sphinx-build --quiet --fresh-env --nitpicky --fail-on-warning \
		--doctree-dir build/doctrees docs build/docs

benchmark: $(VENV)/installed
	$(VENV)/bin/python benchmarks/features.py $(ARGS)

clean:
	rm -rf build dist $(VENV) $(CHECKED) $(DOCS)

# Compiling takes minutes, so the demo and the wrappers' tests share one wheel.
$(WHEEL): $(SOURCES)
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	rm -rf $(@D)
	$(VENV)/bin/pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir $(@D) .
	touch $@

$(VENV)/installed: $(WHEEL)
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip uninstall --quiet --quiet --yes mlsupertree
	$(VENV)/bin/pip install --quiet --disable-pip-version-check $(<D)/*.whl
	touch $@

$(CHECKED)/installed: $(SOURCES)
	test -x $(CHECKED)/bin/pip || $(PYTHON) -m venv $(CHECKED)
	MLSUPERTREE_CHECKED=1 $(CHECKED)/bin/pip install --quiet --disable-pip-version-check '.[test,lint]'
	touch $@

# The site needs no compiled library.
$(DOCS)/installed: docs/requirements.txt
	test -x $(DOCS)/bin/pip || $(PYTHON) -m venv $(DOCS)
	$(DOCS)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
