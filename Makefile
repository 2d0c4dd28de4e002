PYTHON_VERSION := $(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock
# The stamp files name the version, so a .venv of another Python version is rebuilt.
VENV := .venv/.python-$(PYTHON_VERSION)
WEB_LINT := scripts/web-lint

.PHONY: serve test lint lint-web lock

serve: .venv/.installed
	$(BIN)/nearkin serve $(ARGS)

test: .venv/.installed-dev
	$(BIN)/pytest $(ARGS)

lint: lint-web .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-web: $(WEB_LINT)/node_modules/.package-lock.json
	npm --prefix $(WEB_LINT) run --silent lint

lock: .venv/.installed-dev
	$(BIN)/uv pip compile pyproject.toml --quiet --upgrade --extra dev --extra ray --universal \
		--python-version $(PYTHON_VERSION) --no-header --no-annotate --output-file requirements.lock

$(VENV):
	sh scripts/create-venv.sh $(PYTHON_VERSION) .venv
	touch $@

.venv/.installed: pyproject.toml requirements.lock $(VENV)
	@echo "Installing nearkin into .venv; the first time takes a minute or two."
	$(INSTALL) --editable .
	touch $@

.venv/.installed-dev: pyproject.toml requirements.lock $(VENV)
	@echo "Installing nearkin and its test tools into .venv; the first time takes a few minutes."
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/.installed

$(WEB_LINT)/node_modules/.package-lock.json: $(WEB_LINT)/package-lock.json
	npm --prefix $(WEB_LINT) ci
