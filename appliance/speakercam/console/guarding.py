"""Console commands for the PIN."""

from speakercam.console.command import Command, Reply, Visit, first_word, one_of
from speakercam.errors import BadInput

NO_PIN = "There is no PIN; `pin set` makes one."


def _secret(visit: Visit, given: str, prompt: str) -> str:
    return given or visit.terminal.ask(prompt, secret=True).strip()


def _unlock(visit: Visit, pin: str) -> Reply:
    if not visit.front.pin.is_set:
        return Reply(NO_PIN)
    visit.front.pin.check(_secret(visit, pin, "PIN: "))
    visit.unlock()
    return Reply("Unlocked, until `lock` or ten idle minutes.")


def _lock(visit: Visit, _: str) -> Reply:
    visit.lock()
    return Reply("Locked." if visit.front.pin.is_set else NO_PIN)


def _pin(visit: Visit, text: str) -> Reply:
    action, given = first_word(text)
    if one_of(action, "set", "clear") == "clear":
        visit.front.pin.clear()
        return Reply("There is now no PIN.")
    pin = _secret(visit, given, "New PIN: ")
    if pin != _secret(visit, given, "Again: "):
        raise BadInput("the two differ, so nothing has changed")
    visit.front.pin.set(pin)
    visit.unlock()
    return Reply("Changes now need the PIN. Holding the mode button for 10 seconds removes it.")


COMMANDS = [
    Command("pin set|clear", "Guard changes with a PIN", _pin, True, ("set", "clear")),
    Command("unlock [PIN]", "Give the PIN", _unlock),
    Command("lock", "Need the PIN again", _lock),
]
