.PHONY: compare locator

compare: $(READY)  ## measure every method, and rewrite docs/methods.md's tables; needs SPEAKERCAM_DATA
	OPENBLAS_NUM_THREADS=1 PYTHONPATH=models:tools $(BIN)/python -m compare $(COMPARE)

locator: $(READY) .venv-models/.ready  ## train or fine-tune a CNN locator; see models/locators.md
	PYTHONPATH=appliance:models .venv-models/bin/python -m recipe.locator $(RECIPE)
