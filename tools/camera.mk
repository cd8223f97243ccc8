.PHONY: bench-head

bench-head: $(READY)  ## the pan-tilt head in a closed loop; fails if a figure is missed
	$(BIN)/python tools/bench_head.py $(BENCH)
