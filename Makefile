PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

.PHONY: demo test test-vm bench soak bench-sound bench-turns talk-model lint format docs lock wheel models clean
.PHONY: test-report analysis-figures expression-model bench-head compare locator

demo: $(READY)  ## compose a meeting, direct it, and leave demo/directed.mp4
	$(BIN)/speakercam demo --out demo

test: $(READY)
	$(BIN)/pytest

test-vm: $(READY)  ## the USB gadget and real drivers, in a QEMU guest
	tests/vm/run $(BIN)/python

bench: $(READY)
	PYTHONPATH=tools $(BIN)/python -m bench $(BENCH)

soak: $(READY)  ## eight simulated hours of meetings and faults; fails if a figure is missed
	PYTHONPATH=tools $(BIN)/python -m soak $(SOAK)

bench-sound bench-turns: .venv-bench/.ready  ## need SPEAKERCAM_DATA; see docs/sound.md
	OPENBLAS_NUM_THREADS=1 .venv-bench/bin/python tools/$(subst -,_,$@).py '$(SPEAKERCAM_DATA)' $(BENCH)

.venv-bench/.ready: $(READY) tools/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --editable '.[live,demo]' --requirement tools/requirements.txt
	touch $@

test-report: $(READY)  ## the meeting report, in headless Chromium
	tools/apt-needs chromium
	$(BIN)/pytest tests/analysis/in_browser.py

analysis-figures: $(READY)  ## FIGURE=pose, expression, talkers, scripted or filmed; see docs/analysis.md
	$(BIN)/python tools/analysis_figures.py $(FIGURE)

expression-model: $(READY)  ## refit the expression weights; needs SPEAKERCAM_DATA
	$(BIN)/python tools/fit_expression.py

bench-head: $(READY)  ## the pan-tilt head in a closed loop; fails if a figure is missed
	$(BIN)/python tools/bench_head.py $(BENCH)

compare: $(READY)  ## measure every method, and rewrite docs/methods.md's tables; needs SPEAKERCAM_DATA
	OPENBLAS_NUM_THREADS=1 PYTHONPATH=models:tools $(BIN)/python -m compare $(COMPARE)

locator: $(READY) .venv-models/.ready  ## train or fine-tune a CNN locator; see models/locators.md
	PYTHONPATH=appliance:models .venv-models/bin/python -m recipe.locator $(RECIPE)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

docs: $(READY)  ## rewrite docs/settings.md's table from the schema
	$(BIN)/python tools/settings_page.py

wheel: $(READY)
	$(BIN)/pip wheel --no-deps --wheel-dir dist .

# uv overlooks that backports-strenum 1.3 refuses Python 3.11, and pip does not.
lock:  ## needs uv
	echo 'backports-strenum<1.3' | uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header \
		--no-annotate --constraints - --all-extras pyproject.toml --output-file requirements.lock

$(VENV)/.locked: requirements.lock
	tools/apt-needs python3-venv python3-dev gcc g++ libasound2-dev libturbojpeg0 espeak-ng
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info < (3, 14) else \
		"speakercam needs Python 3.11 to 3.13: name one, as in make PYTHON=python3.13")'
	$(PYTHON) -m venv $(VENV)
	@echo 'Installing about 1.3 GB into $(VENV). This takes a few minutes, once.'
	$(BIN)/pip install --quiet --require-hashes --requirement requirements.lock
	touch $@

$(READY): $(VENV)/.locked pyproject.toml hatch_build.py $(wildcard models/*.tflite models/*.safetensors firmware/*/*.yaml)
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

# Training has its own environment, so none of it reaches the box. See models/README.md.
models: $(READY) .venv-models/.ready
	PYTHONPATH=appliance:models .venv-models/bin/python -m recipe $(RECIPE)

talk-model: $(READY) .venv-models/.ready  ## see models/talk.md
	OPENBLAS_NUM_THREADS=1 PYTHONPATH=models:tools $(BIN)/python -m talk.listen '$(SPEAKERCAM_DATA)' build/talk
	PYTHONPATH=appliance:models .venv-models/bin/python -m talk.fit build/talk models/talk.safetensors

.venv-models/.ready: models/requirements.txt
	$(PYTHON) -m venv .venv-models
	.venv-models/bin/pip install --quiet --requirement $<
	touch $@

clean:
	rm -rf $(VENV) .venv-models .venv-bench build dist demo appliance/speakercam/weights appliance/speakercam/profiles

include image/image.mk
