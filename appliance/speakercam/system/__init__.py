"""The upkeep of a box that runs the SD card image. See docs/updates.md."""
