"""Drivers for pan-tilt heads on a serial port."""
