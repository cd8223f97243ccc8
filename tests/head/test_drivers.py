"""Each driver against an emulator on a pseudo-terminal."""

import random
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from head_emulators import EMULATORS
from speakercam.devices.heads import line
from speakercam.devices.heads.dynamixel import Dynamixel
from speakercam.devices.heads.feetech import Feetech
from speakercam.devices.heads.opening import open_head
from speakercam.errors import DeviceError
from speakercam.frame import Pose
from speakercam.head.motors import Strain
from speakercam.settings.head import HeadSettings

FAST = Pose(200, 200)
every_driver = pytest.mark.parametrize("driver", EMULATORS)
bus_servos = pytest.mark.parametrize("driver", ["feetech", "dynamixel"])


@pytest.fixture
def bench():
    with ExitStack() as opened:

        def make(driver, start=(0, 0), **faults):
            bench = SimpleNamespace(now_s=0.0)
            bench.head = opened.enter_context(
                closing(EMULATORS[driver](lambda: bench.now_s, start))
            )
            vars(bench.head).update(faults)
            bench.settings = HeadSettings(driver=driver, port=bench.head.path)
            bench.motors = opened.enter_context(closing(open_head(bench.settings, 10)))
            return bench

        yield make


def go(bench, *pose):
    bench.motors.grip()
    assert bench.motors.move(Pose(*pose), FAST)
    bench.motors.position()  # by its answer, the head has had the move
    bench.now_s += 3
    return bench.motors.position()


def impatient(bench):
    bench.motors._line._patience_s = 0.2


@pytest.mark.parametrize(
    ("driver", "pose", "packets"),
    [
        ("feetech", (0, -90), ["FF FF 01 04 03 28 01 CE", "FF FF 01 04 02 38 02 BE"]),
        ("feetech", (0, -90), ["FF FF FE 0A 83 2A 02 01 00 08 02 00 04 39"]),
        ("dynamixel", (0, -90), ["FF FF FD 00 01 06 00 03 40 00 01 DB 66"]),
        ("dynamixel", (0, -90), ["FF FF FD 00 01 07 00 02 84 00 04 00 1D 15"]),
        ("dynamixel", (0, -90), ["FFFFFD00 FE 1100 83 7400 0400 01 00080000 02 00040000 984C"]),
        ("maestro", (0, 0), ["AA 0C 04 00 70 2E"]),
        ("visca", (30, -10), ["88 30 01 FF", "88 01 00 01 FF", "81 09 06 12 FF"]),
        ("visca", (30, -10), ["81 01 06 02 18 14 00 01 09 00 0F 0F 07 0B FF"]),
        ("pelco-d", (90, -10), ["FF 01 00 4B 23 28 97", "FF 01 00 4D 03 E8 39"]),
        ("pelco-d", (90, -10), ["FF 01 00 51 00 00 52", "FF 01 00 53 00 00 54"]),
    ],
)
def test_it_sends_the_documented_packets(bench, driver, pose, packets):
    go(made := bench(driver), *pose)
    assert {bytes.fromhex(packet) for packet in packets} <= set(made.head.packets)


@pytest.mark.parametrize(
    ("driver", "own", "documented", "pan_deg"),
    [
        ("feetech", "FF FF 01", "FF FF 01 04 00 00 08 F2", 0),
        ("feetech", "FF FF 01", "FF FF 01 04 00 01 80 79", 179.91),  # -1, as sign and magnitude
        ("dynamixel", "FF FF FD 00 01", "FF FF FD 00 01 08 00 55 00 A6 00 00 00 8C C0", -165.41),
        ("visca", "90 50", "90 50 00 01 09 00 0F 0F 07 0B FF", 30),
        ("pelco-d", "FF 01 00 59", "FF 01 00 59 23 28 A5", 90),
    ],
)
def test_it_reads_the_documented_answers(bench, driver, own, documented, pan_deg):
    made = bench(driver, (7, 7))
    made.head.garble = lambda r: (
        bytes.fromhex(documented) if r.startswith(bytes.fromhex(own)) else r
    )
    assert made.motors.position().right_deg == pytest.approx(pan_deg, abs=0.01)


def test_the_makers_own_examples_of_framing():
    assert Dynamixel.packet(1, 1, b"") == bytes.fromhex("FF FF FD 00 01 03 00 01 19 4E")
    assert Dynamixel.packet(1, 3, bytes.fromhex("74 00 00 02 00 00")) == bytes.fromhex(
        "FF FF FD 00 01 09 00 03 74 00 00 02 00 00 CA 89"
    )
    assert Feetech.packet(1, 1, b"") == bytes.fromhex("FF FF 01 02 01 FB")


@given(st.lists(st.sampled_from([b"\xff", b"\xfd", b"\0", b"\xff\xff\xfd"])).map(b"".join))
def test_no_dynamixel_packet_holds_a_second_header(parameters):
    packet = Dynamixel.packet(1, 3, parameters)
    assert b"\xff\xff\xfd\0" not in packet[1:-2]
    assert EMULATORS["dynamixel"].remainder(packet[:-2]) == packet[-2:]
    assert int.from_bytes(packet[5:7], "little") == len(packet) - 7


@every_driver
@pytest.mark.parametrize("echo", [False, True])
def test_it_goes_there_and_says_so_through_echo_and_garbage(bench, driver, echo):
    junk = random.Random(1)
    made = bench(driver, echo=echo and driver != "maestro")  # which has two wires
    if driver != "maestro":
        made.head.garble = lambda reply: junk.randbytes(9) + reply[:3] + reply + b"\xff"
    for pose in ((40, -20), (-63.5, 12), (0, 0)):
        assert go(made, *pose) == pytest.approx(pose, abs=0.1)
        assert made.head.camera_deg == pytest.approx(pose, abs=0.4)


@every_driver
def test_a_damaged_answer_is_asked_for_again(bench, driver):
    go(made := bench(driver), 40, -20)
    damage = iter([0x40])
    at = -1 if driver == "maestro" else -3
    made.head.garble = lambda r: r[:at] + bytes([r[at] ^ next(damage, 0)]) + r[at:][1:]
    impatient(made)
    assert made.motors.position() == pytest.approx((40, -20), abs=0.1)


@pytest.mark.parametrize(("error", "steps"), [(0x04, b"\0\x08"), (0, b"\0\0")])
def test_noise_that_passes_feetechs_checksum_is_neither_a_fault_nor_a_place(bench, error, steps):
    go(made := bench("feetech"), 40, -20)
    forged = [Feetech.packet(1, error, steps)]
    made.head.garble = lambda reply: forged.pop() if forged else reply
    assert made.motors.position() == pytest.approx((40, -20), abs=0.1)


@every_driver
def test_nonsense_silence_and_unplugging_are_each_named(bench, driver):
    impatient(made := bench(driver))
    made.head.garble = lambda reply: b"\xee" * len(reply)
    with pytest.raises(DeviceError, match="answers nonsense"):
        made.motors.position()
    made.head.silent, made.head.echo = True, driver != "maestro"
    with pytest.raises(DeviceError, match="does not answer"):
        made.motors.position()
    made.head.close()
    with pytest.raises(DeviceError, match="has gone"):
        made.motors.position()


@pytest.mark.parametrize(
    ("driver", "bits", "words"),
    [
        ("feetech", 0x20, "overloaded"),
        ("feetech", 0x04, "too hot"),
        ("dynamixel", 0x20, "overloaded"),
        ("dynamixel", 0x04, "too hot"),
    ],
)
def test_a_strained_servo_is_named_and_can_be_relaxed(bench, driver, bits, words):
    go(made := bench(driver), 10, 10)
    made.head.faults[2] = bits
    with pytest.raises(Strain, match=f"servo 2 is {words}"):
        made.motors.position()
    made.motors.relax()
    assert not any(axis.powered for axis in made.head.axes)


@bus_servos
def test_power_comes_on_without_a_leap_and_never_for_a_wheel(bench, driver):
    made = bench(driver, (50, -20))
    made.motors.grip()
    made.now_s += 1
    assert made.head.camera_deg == pytest.approx((50, -20), abs=0.1)
    made.motors.close()
    made.head.registers[1][made.head.MODE] = 1
    with pytest.raises(DeviceError, match="servo 1 is not in position mode"):
        open_head(made.settings, 10)


def test_a_maestro_that_sends_no_pulses_does_not_know_where_it_is(bench):
    assert bench("maestro").motors.position() is None


def test_visca_with_five_nibbles_or_a_full_buffer(bench):
    made = bench("visca", pan_nibbles=5, busy=1)
    made.motors.position()
    assert not made.motors.move(Pose(-30, 5), FAST)
    assert go(made, -30, 5) == pytest.approx((-30, 5), abs=0.1)


def test_visca_does_not_take_the_last_moves_cancellation_for_a_refusal(bench):
    made = bench("visca", garble=lambda reply: b"\x90\x62\x04\xff" + reply)
    assert go(made, -30, 5) == pytest.approx((-30, 5), abs=0.1)


def test_pelco_is_told_its_tilt_only_once_it_has_answered(bench):
    go(made := bench("pelco-d"), 30, 5)
    assert [packet[3] for packet in made.head.packets][:3] == [0x4B, 0x51, 0x4D]


def test_an_adapter_is_asked_not_to_hold_answers_back(bench, monkeypatch):
    monkeypatch.setattr(line.serial.Serial, "set_low_latency_mode", (asked := []).append)
    bench("dynamixel")
    assert asked == [True]


def test_an_adapter_is_found_by_name_and_a_built_in_port_never(monkeypatch):
    class Port(SimpleNamespace):
        def __lt__(self, other):
            return self.device < other.device

    ports = [
        Port(device="/dev/ttyAMA0", vid=None, manufacturer=None, product=None),
        Port(device="/dev/ttyUSB3", vid=1, manufacturer="FTDI", product="U2D2"),
    ]
    monkeypatch.setattr(line, "comports", lambda: ports)
    assert line.find_port("") == line.find_port("u2d2") == "/dev/ttyUSB3"
    with pytest.raises(DeviceError, match="adapters: FTDI U2D2"):
        line.find_port("Maestro")
