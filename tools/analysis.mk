.PHONY: test-report analysis-figures expression-model

test-report: $(READY)  ## the meeting report, in headless Chromium
	tools/apt-needs chromium
	$(BIN)/pytest tests/analysis/in_browser.py

analysis-figures: $(READY)  ## FIGURE=pose, expression, talkers, scripted or filmed; see docs/analysis.md
	$(BIN)/python tools/analysis_figures.py $(FIGURE)

expression-model: $(READY)  ## refit the expression weights; needs SPEAKERCAM_DATA
	$(BIN)/python tools/fit_expression.py
