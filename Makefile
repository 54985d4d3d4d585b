PYTHON ?= python3
VENV := .venv/bin
PEERS := .venv-peers/bin

UV := .venv-uv/bin/uv --quiet --system-certs
# Browser tests run alone, since a page's own timeouts expire on a busy machine.
SPREAD := --numprocesses auto --maxprocesses 4 --dist loadfile --ignore tests/browser
WITHOUT_PEERS := $(SPREAD) -m "not peers"
# Slow tests of our own logic, which other versions need not repeat.
RUN_ONCE := --ignore tests/test_layout.py --ignore tests/widget/test_truth.py

# The tests start hundreds of interpreters, and each would compile its libraries anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-versions lint bundle bench screenshot

demo: .venv/demo.stamp
	$(VENV)/jupyter lab demo.ipynb $(shell [ "$$(id -u)" = 0 ] && echo --allow-root)

test: .venv/tokenizers/stamp .venv/azurite/stamp .venv/dev.stamp .venv-peers/stamp .venv-tfdv/stamp js/node_modules/stamp
	scripts/ensure-chromium $(VENV)/python
	scripts/ensure-firefox
	cd js && npm test
	$(VENV)/pytest $(SPREAD)
	$(VENV)/pytest tests/browser

# Most Python tests at the lowest declared versions beside TensorFlow 2.16, and on Python 3.13.
# With Colab's versions, those that they bear on: the widget, in a browser too, and storage.
test-versions: .venv/tokenizers/stamp .venv-lowest/stamp .venv-3.13/stamp .venv-colab/stamp
	.venv-lowest/bin/python -c "import tensorflow, tfrwidget as t; t.write('.venv-lowest/t', [{'n': 1}], overwrite=True).profile()"
	.venv-lowest/bin/pytest $(WITHOUT_PEERS) $(RUN_ONCE)
	TFRWIDGET_PEERS=.venv-lowest .venv-lowest/bin/pytest $(SPREAD) tests/trace/test_tensorflow_sta*.py
	.venv-3.13/bin/pytest $(WITHOUT_PEERS) $(RUN_ONCE) --ignore tests/faults
	scripts/ensure-chromium .venv-colab/bin/python
	.venv-colab/bin/pytest tests/storage -k "gcs or test_forks"
	.venv-colab/bin/pytest tests/widget/test_view.py tests/browser/test_hosts.py::test_notebook_7

lint: .venv/dev.stamp js/node_modules/stamp
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	$(VENV)/mypy
	$(VENV)/python -m scripts.protocol_types --check
	cd js && npm run lint && node build.mjs --check

bundle: .venv/dev.stamp js/node_modules/stamp
	$(VENV)/python -m scripts.protocol_types
	cd js && npm run build

bench: .venv/dev.stamp .venv-peers/stamp .venv-tfdv/stamp
	for name in workloads speed workers comparing stopping debugging tracing decoding writing extremes shape_study; do \
		$(VENV)/python -m benchmarks.$$name || exit; \
	done

screenshot: .venv/dev.stamp .venv-peers/stamp
	scripts/ensure-chromium $(VENV)/python
	$(VENV)/python -m scripts.screenshot

.venv/demo.stamp: pyproject.toml
	$(PYTHON) -m venv .venv
	$(VENV)/pip install --quiet --editable '.[demo]'
	touch $@

.venv/dev.stamp: pyproject.toml .venv-uv/stamp
	$(PYTHON) -m venv .venv
	$(UV) pip install --python .venv --editable '.[dev]'
	touch $@

# TensorFlow and PyTorch stay apart, so that every other test runs without them.
.venv-peers/stamp: pyproject.toml
	$(PYTHON) -m venv .venv-peers
	$(PEERS)/pip install --quiet --no-compile tensorflow-cpu tensorflow-datasets pandas pydub torch==2.13.0 tfrecord ipykernel --editable .
	$(PEERS)/pip install --quiet --no-deps tf-keras  # It would add tensorflow beside tensorflow-cpu.
	touch $@

# uv is quicker than pip, finds or fetches Python 3.13, and can resolve TFDV.
.venv-uv/stamp:
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/pip install --quiet "uv>=0.14"
	touch $@

.venv-lowest/stamp: pyproject.toml .venv-uv/stamp
	$(UV) venv --clear --python $(PYTHON) .venv-lowest
	$(PYTHON) scripts/lowest_versions.py > .venv-lowest/lowest.txt
	$(UV) pip install --python .venv-lowest --constraint .venv-lowest/lowest.txt \
		--editable '.[test]' 'tensorflow-cpu==2.16.*' transformers
	touch $@

.venv-3.13/stamp: pyproject.toml .venv-uv/stamp
	PYENV_VERSION=3.13 $(UV) venv --clear --python 3.13 .venv-3.13
	$(UV) pip install --python .venv-3.13 --editable '.[test]'
	touch $@

# jupyterlab-widgets 1 is the front end of ipywidgets 7.
.venv-colab/stamp: pyproject.toml .venv-uv/stamp
	PYENV_VERSION=3.13 $(UV) venv --clear --python 3.13 .venv-colab
	$(UV) pip install --python .venv-colab --editable '.[gcs,http]' \
		ipywidgets==7.7.1 fsspec==2025.3.0 gcsfs==2025.3.0 'jupyterlab-widgets<2' \
		gcp-storage-emulator notebook playwright pytest
	touch $@

.venv-tfdv/stamp: | .venv-uv/stamp
	$(UV) venv --clear --python $(PYTHON) .venv-tfdv
	$(UV) pip install --python .venv-tfdv --only-binary pyarrow,pandas,numpy \
		tensorflow-data-validation==1.16.1 dill 'setuptools<80'
	touch $@

# Real tokenizers, since the tests themselves fetch nothing. Without a hub, theirs are skipped.
FETCH = HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_UPDATE_CHECK=1 $(VENV)/hf download --quiet --local-dir
.venv/tokenizers/stamp: | .venv/dev.stamp
	-$(FETCH) $(@D)/gpt2 openai-community/gpt2 tokenizer.json vocab.json \
		&& $(FETCH) $(@D)/bert-base-uncased google-bert/bert-base-uncased tokenizer.json vocab.txt \
		&& $(FETCH) $(@D)/t5-small google-t5/t5-small tokenizer.json spiece.model \
		&& touch $@

# The Azure emulator. Later versions need Node 22.
.venv/azurite/stamp: | .venv/dev.stamp
	npm install --prefix .venv/azurite --no-save --no-audit --no-fund --ignore-scripts azurite@3.35.0
	touch $@

js/node_modules/stamp: js/package-lock.json
	cd js && npm ci --no-audit --no-fund
	touch $@
