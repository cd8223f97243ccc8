"""A box in QEMU, booted from a card's file.

QEMU has no Raspberry Pi firmware, so `StandInFirmware` does its part: it reads the card's own
autoboot.txt, config.txt and cmdline.txt, and says in the device tree what it chose.
"""

import base64
import configparser
import json
import re
import socket
import subprocess
import threading
import time
from contextlib import suppress

from builder.card import partitions
from builder.debian import tool, tool_command
from builder.layers import emptied

PATIENCE_S = 1800
MACHINES = {
    "virt": "-M virt,dtb-randomness=off -cpu cortex-a72 -m 2048 -device i6300esb -device qemu-xhci"
    " -device virtio-rng-pci -drive if=virtio,format=raw,file={card}",
    "raspi4b": "-M raspi4b -drive if=sd,format=raw,file={card} -trace bcm2835_mbox_property",
}
# The image has no login, so the tests bring their own shell, on the kernel's command line.
PROBE = b"""[Unit]
DefaultDependencies=no
Conflicts=shutdown.target
[Service]
ExecStart=sh -c 'stty -echo; echo probe is up; PS1= PS2= exec sh'
StandardInput=tty
TTYPath=/dev/ttyAMA0
KillSignal=SIGHUP
"""
ADDED = {
    "": "console=ttyAMA0 systemd.show_status=0 systemd.wants=probe.service"
    f" systemd.set_credential_binary=systemd.extra-unit.probe.service:{base64.b64encode(PROBE).decode()}"
    " cryptomgr.notests mitigations=off",
    "virt": "",
    # Its watchdog fires the moment that it is started.
    "raspi4b": "maxcpus=1 systemd.watchdog_sec=0",
}
# Neither machine has a USB device controller, so Linux's virtual one takes the gadget.
WITH_USB = "modules_load=usbip-vudc"
NOT_EMULATED = """
    interrupt-controller@7ef00100 clock@7ef00000 i2c@7ef04500 i2c@7ef09500 hdmi@7ef00700
    hdmi@7ef05700 usb@7e980000
"""


class StandInFirmware:
    def __init__(self, card, folder):
        self.card, self.folder, self.starts = card, folder, partitions(card)

    def read(self, partition, name):
        path = self.folder / name
        tool("mcopy", "-n", "-i", f"{self.card}@@{self.starts[partition]}", f"::{name}", path)
        return path

    def choose(self, tryboot):
        autoboot = configparser.ConfigParser()
        autoboot.read(self.read(1, "autoboot.txt"))
        assert autoboot["all"]["tryboot_a_b"] == "1"
        return int(autoboot["tryboot" if tryboot else "all"]["boot_partition"])

    def load(self, machine, qemu, tryboot, added):
        """QEMU's options."""
        partition = self.choose(tryboot)
        config = self.read(partition, "config.txt").read_text()
        kernel = self.read(partition, re.search(r"^kernel=(\S+)", config, re.M)[1])
        initramfs = self.read(partition, re.search(r"^initramfs (\S+)", config, re.M)[1])
        line = self.read(partition, "cmdline.txt").read_text().strip()
        if machine == "virt":
            tree = self.folder / "virt.dtb"
            tool(*qemu, *["-serial", "null"] * 2, "-M", f"dumpdtb={tree}", capture_errors=True)
        else:
            tree = self.read(partition, "bcm2711-rpi-4-b.dtb")
            for node in NOT_EMULATED.split():
                tool("fdtput", "-ts", tree, f"/soc/{node}", "status", "disabled")
            tool("fdtput", "-d", tree, "/soc/mmc@7e300000", "mmc-pwrseq")
            tool("fdtput", "-r", tree, "/soc/serial@7e201000/bluetooth")
            # QEMU's mini UART takes a large divisor's top byte for its interrupt mask.
            tool("fdtput", "-pts", tree, "/slow", "compatible", "fixed-clock")
            for name, value in {
                "#clock-cells": 0,
                "clock-frequency": 921600,
                "phandle": 999,
            }.items():
                tool("fdtput", "-ti", tree, "/slow", name, value)
            tool("fdtput", "-ti", tree, "/soc/serial@7e215040", "clocks", 999)
            tool("fdtput", "-ptx", tree, "/system", "linux,revision", "b03115")
        for name, value in {"partition": partition, "tryboot": int(tryboot)}.items():
            tool("fdtput", "-pti", tree, "/chosen/bootloader", name, value)
        line += f" {ADDED['']} {ADDED[machine]} {added}"
        return ["-kernel", kernel, "-initrd", initramfs, "-dtb", tree, "-append", line]


class Line:
    """A serial port, all of whose output is also logged."""

    def __init__(self, path, log):
        self.text, self.open, self._arrived = "", True, threading.Condition()
        self._socket = socket.socket(socket.AF_UNIX)
        for _ in range(600):
            if not self._socket.connect_ex(str(path)):
                break
            time.sleep(0.1)
        threading.Thread(target=self._listen, args=[log], daemon=True).start()

    def _listen(self, log):
        with self._socket, open(log, "ab", buffering=0) as file:
            while self.open:
                data = b""
                with suppress(OSError):
                    data = self._socket.recv(65536)
                file.write(data)
                with self._arrived:
                    self.text += data.decode(errors="replace").replace("\r", "")
                    self.open = bool(data)
                    self._arrived.notify_all()

    def send(self, text):
        self._socket.sendall(text.encode())

    def expect(self, pattern, seconds=PATIENCE_S):
        with self._arrived:
            self._arrived.wait_for(
                lambda: re.search(pattern, self.text, re.S) or not self.open, seconds
            )
            if not (found := re.search(pattern, self.text, re.S)):
                error = TimeoutError if self.open else EOFError
                raise error(f"{pattern!r} never came after: {self.text[-3000:]}")
            self.text = self.text[found.end() :]
            return found


class Box:
    def __init__(self, card, machine="virt", added=WITH_USB):
        self.card, self.machine, self.added = card, machine, added
        self.folder = emptied(card.with_suffix(".run"))
        self.firmware, self._qemu = StandInFirmware(card, self.folder), None

    def power_on(self, tryboot=False):
        # One instruction is one nanosecond, so the guest's timeouts do not depend on this machine.
        qemu = "qemu-system-aarch64 -nodefaults -display none -no-reboot -icount shift=0"
        qemu = f"{qemu} {MACHINES[self.machine]}".format(card=self.card).split()
        qemu += self.firmware.load(self.machine, qemu, tryboot, self.added)
        ports = {"monitor": "-monitor", "kernel": "-serial", "console": "-serial"}
        for name, option in ports.items():
            (self.folder / name).unlink(missing_ok=True)
            qemu += [option, f"unix:{self.folder / name},server=on,wait=on"]
        with open(self.folder / "qemu.log", "w") as log:
            self._qemu = subprocess.Popen(tool_command(*qemu), stderr=log)
        self._monitor, self.kernel, self.console = (
            Line(self.folder / name, self.folder / f"{name}.log") for name in ports
        )
        self._probed = self._greeted = False
        return self

    def cut_power(self):
        if self._qemu:
            self._qemu.kill()
            self._qemu.wait()
            with suppress(EOFError):
                self.kernel.expect("(?!)")  # until QEMU itself has gone

    def follow_reboot(self):
        """Start again as the firmware would, once the box has reset. Returns whether on trial."""
        self._qemu.wait(PATIENCE_S)
        with suppress(EOFError):
            self.kernel.expect("(?!)")
        tryboot = "Restarting system with command '0 tryboot'" in self.kernel.text
        self.power_on(tryboot)
        return tryboot

    def sh(self, command):
        if not self._probed:
            self._probed = self.kernel.expect("probe is up")
        self.kernel.send(f"echo '<''<'; ({command}) </dev/null 2>&1 | cat; echo '>''>'\n")
        said = self.kernel.expect(r"<<\n(.*?)>>\n")[1]
        return re.sub(r"\[ *\d+\.\d+\] .*\n", "", said).strip()  # less the kernel's own lines

    def ask(self, command):
        """At speakercam's console."""
        while not self._greeted:
            if self.machine == "raspi4b":  # QEMU's mini UART is deaf until it has sent something
                self.sh("[ ! -e /dev/serial0 ] || echo >/dev/serial0")
            self.console.send("\r")
            with suppress(TimeoutError):
                self._greeted = self.console.expect("speakercam> ", 1)
        self.console.send(f"json {command}\r")
        reply = json.loads(self.console.expect(r'\n(\{"ok"[^\n]*)\n')[1])
        assert reply.pop("ok"), reply
        return reply

    def await_reply(self, command, ready):
        end_s = time.monotonic() + PATIENCE_S
        while not ready(reply := self.ask(command)):
            assert time.monotonic() < end_s, reply
            time.sleep(2)
        return reply

    def plug(self, stick):
        self._monitor.send(
            f"drive_add 0 if=none,id=stick,format=raw,file={stick}\n"
            "device_add usb-storage,id=stick,drive=stick\n"
        )

    def unplug(self):
        self._monitor.send("device_del stick\n")
        self.sh("while [ -e /media/stick ]; do sleep 1; done")
