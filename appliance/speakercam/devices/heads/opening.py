"""From settings to a driver."""

from collections.abc import Callable
from contextlib import ExitStack, closing

from speakercam.devices.heads.dynamixel import Dynamixel
from speakercam.devices.heads.feetech import Feetech
from speakercam.devices.heads.line import PATIENCE_S, Line, find_port
from speakercam.devices.heads.maestro import Maestro
from speakercam.devices.heads.pelco import Pelco
from speakercam.devices.heads.visca import Visca
from speakercam.head.motors import Motors
from speakercam.settings.head import HeadSettings

DRIVERS: dict[str, Callable[[Line, tuple[int, ...]], Motors]] = {
    "feetech": Feetech,
    "dynamixel": Dynamixel,
    "maestro": Maestro,
    "visca": Visca,
    "pelco-d": Pelco,
}


def open_head(head: HeadSettings, patience_s: float = PATIENCE_S) -> Motors:
    with ExitStack() as unless_it_works:
        line = Line(find_port(head.port), head.baud_in_force, patience_s)
        unless_it_works.enter_context(closing(line))
        motors = DRIVERS[head.driver](line, head.ids_in_force)
        unless_it_works.pop_all()
    return motors
