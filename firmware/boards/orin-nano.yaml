# gpiozero has no pin factory for a Jetson, so it has no lights or buttons.
models: [Jetson Orin]
settings:
  detector: {model: tiny, rate_hz: 3}
  sound: {buffer_start: 1}
