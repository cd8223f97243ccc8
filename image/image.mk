# See docs/image.md.
BOARD ?= pi4
KEYS ?= $(or $(XDG_CONFIG_HOME),$(HOME)/.config)/speakercam/keys
BUILDER = PYTHONPATH=image $(BIN)/python -m builder \
	--board '$(BOARD)' --keys '$(KEYS)' --kernel '$(KERNEL)' --keyring '$(KEYRING)'

.PHONY: image bundle jetson key image-tools test-image test-pi5 test-jetson

image bundle jetson key: image-tools
	$(BUILDER) $@

image-tools: $(READY)
	@tools/apt-needs mmdebstrap bubblewrap debian-archive-keyring openssl

IMAGE_TESTS = SPEAKERCAM_KEYS='$(KEYS)' PYTHONPATH=image $(BIN)/pytest -sv

test-image: image  ## boots, updates and power cuts, in QEMU
	$(IMAGE_TESTS) tests/image/accept_card.py $(if $(ONLY),-k '$(ONLY)')

test-pi5: key
	@tools/apt-needs gpg gpg-agent
	$(IMAGE_TESTS) tests/image/accept_pi5.py

test-jetson: jetson
	$(IMAGE_TESTS) tests/image/accept_jetson.py
