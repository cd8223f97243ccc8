"""Builds the SD card image, its update bundle and the Jetson package. See docs/image.md."""
