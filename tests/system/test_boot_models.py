from speakercam.system.check import load_models


def test_the_boot_check_accepts_every_model_that_is_shipped():
    assert {"yolox_tiny.tflite", "far_mesh.tflite"} <= {model.name for model in load_models()}
