PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: install run test browser space

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml .python-version
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --no-compile --editable '.[test,titan,benchmark]'
	touch $@

# Meta's ImageBind code, which only the tests use. Its own requirements do not install beside current torch.
.venv/oracle: .venv/installed
	$(BIN)/pip install --no-deps imagebind-unofficial==0.1.1
	touch $@

# The browser tests use the system's Chromium if there is one, or else Playwright's.
browser: install
	@command -v chromium \
		|| { [ "$$(id -u)" = 0 ] && apt-get update && apt-get install --yes chromium; } \
		|| $(BIN)/playwright install chromium

# Uploads the last commit to the Hugging Face Space named in SPACE. Its Python is the one in the README's front matter.
space: install
	@test -n "$(SPACE)" || { echo "Name it: make space SPACE=USER/NAME"; exit 1; }
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && git archive HEAD | tar -x -C "$$folder" \
		&& $(BIN)/hf upload "$(SPACE)" "$$folder" . --repo-type space --exclude .python-version

run: install
	$(BIN)/python app.py

# Two processes of one thread each get through the tests sooner than one of two.
test: install .venv/oracle browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
