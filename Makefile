PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test check docs locale clean

demo: $(VENV)/.torch
	rm -rf build/demo
	mkdir -p build
	PATH="$(abspath $(BIN)):$$PATH" sh docs/examples/demo.sh build/demo

test: $(VENV)/.test
	$(BIN)/python -m compileall -q opconv
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

check: $(VENV)/.check
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.test
	$(BIN)/python -X utf8 -c "from opconv.validators.registry import rules_page; print(rules_page(), end=str())" > docs/rules.md
	$(BIN)/python -X utf8 -c "from opconv import language; from opconv.validators.registry import rules_page; language.set_language('zh'); print(rules_page(), end=str())" > docs/rules.zh-CN.md
	$(BIN)/python -m tests.execute.references.builtin.listing

locale: $(VENV)/.test
	$(BIN)/python -X utf8 -m tests.language.catalog

clean:
	rm -rf $(VENV) build dist

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.test $(VENV)/.check: $(VENV)/.%: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

# The release that the tests use.
$(VENV)/.torch: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet torch==2.13.0
	touch $@
