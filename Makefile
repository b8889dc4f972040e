PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin
CATALOGUE := skillreview/locale/zh_Hans/LC_MESSAGES/django

.PHONY: run test lint messages

run: .venv/.run
	$(BIN)/skillreview serve $(if $(REPO),"$(REPO)",--demo) $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	SKILLREVIEW_HOME=.mypy_cache/home $(BIN)/mypy
	$(BIN)/lint-imports

messages: .venv/.dev
	$(BIN)/skillreview makemessages --locale zh_Hans --no-location --no-obsolete --no-wrap --ignore tests --ignore benchmarks
	msgfmt --check --output-file $(CATALOGUE).mo $(CATALOGUE).po

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv==0.14.1

.venv/.run: uv.lock | $(UV)
	$(UV) sync --quiet --frozen --compile-bytecode --no-dev --inexact
	@touch $@

.venv/.dev: uv.lock | $(UV)
	$(UV) sync --quiet --frozen --compile-bytecode
	@touch $@ .venv/.run
