models: [Raspberry Pi 4, Raspberry Pi Compute Module 4]
settings:
  camera: {most_height_px: 720}
  detector: {model: nano, rate_hz: 2}
  sound: {buffer_start: 1}
  panel: {in_use_pin: 17, status_pin: 27, privacy_pin: 22, mode_pin: 23}
image:
  kernel: linux-image-arm64
  firmware: raspi-firmware
  device_trees: bcm2711-rpi-*.dtb
  add_tryboot: true
  config: |
    upstream_kernel=1
    enable_uart=1
    [cm4]
    device_tree=bcm2711-rpi-cm4-io.dtb
