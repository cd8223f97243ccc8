models: [Raspberry Pi 5, Raspberry Pi Compute Module 5]
settings:
  detector: {model: tiny, rate_hz: 3}
  panel: {in_use_pin: 17, status_pin: 27, privacy_pin: 22, mode_pin: 23}
image:
  # v8 has 4 kB pages, as the wheels' other users do. The Pi 5's firmware is in its EEPROM.
  kernel: linux-image-rpi-v8
  repository: http://archive.raspberrypi.com/debian trixie main
  device_trees: bcm2712*.dtb
  config: |
    dtoverlay=dwc2,dr_mode=peripheral
    dtparam=uart0=on
    usb_max_current_enable=1
