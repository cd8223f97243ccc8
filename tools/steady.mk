.PHONY: soak

soak: $(READY)  ## eight simulated hours of meetings and faults; fails if a figure is missed
	PYTHONPATH=tools $(BIN)/python -m soak $(SOAK)
