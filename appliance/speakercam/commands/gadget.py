"""speakercam gadget"""

import threading
import time
from argparse import Namespace
from pathlib import Path

from speakercam.devices import systemd
from speakercam.errors import DeviceError
from speakercam.gadget import configfs
from speakercam.settings.profiles import board_defaults
from speakercam.settings.store import Store


def _serve(options: Namespace, store: Store, log: systemd.RecentLog) -> None:
    # Imported here, as they would double the time that --set-up takes.
    from speakercam.console.ports import serve_port
    from speakercam.gadget.front import TICK_S, Front
    from speakercam.gadget.uvc import Uvc

    def start_console(port: str) -> None:
        threading.Thread(
            target=serve_port, args=[front, Path(port)], name=port, daemon=True
        ).start()

    front = Front(store, options.socket, log)
    front.stick, front.flags = options.stick, options.socket.parent
    for port in options.port:
        start_console(port)
    systemd.notify("READY=1")
    usb = None
    while usb is None or usb.is_alive():
        if usb is None:
            try:
                front.stream = uvc = Uvc(front.update)
            except (DeviceError, OSError) as error:  # it may be on its way, from udev
                if not options.port:
                    raise
                front.usb_problem = configfs.problem() or str(error)  # the UART's console says it
            else:
                front.usb_problem = None
                usb = threading.Thread(target=uvc.serve, name="uvc", daemon=True)
                usb.start()
                start_console(configfs.serial_port())
        front.tick()
        time.sleep(TICK_S)
    raise DeviceError("the USB video function has gone")


def run(options: Namespace) -> None:
    log = systemd.service_log()
    store = Store(options.state, board_defaults(), options.set)
    store.provision(options.provision, save=not options.set_up)
    if options.set_up:
        configfs.set_up(store.settings)
    else:
        _serve(options, store, log)
