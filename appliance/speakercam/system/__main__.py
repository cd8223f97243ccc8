"""python -m speakercam.system update|trial|check, as the image's services run it."""

import argparse

from speakercam.system.trial import trial
from speakercam.system.update import update

parser = argparse.ArgumentParser("python -m speakercam.system")
parser.add_argument("job", choices=["update", "trial", "check"])
job = parser.parse_args().job
if job == "update":
    update()
elif job == "trial":
    raise SystemExit(not trial())
else:
    try:
        from speakercam.system.check import check

        print(check())
    except Exception as error:  # whatever it was, it is the trial's verdict
        print(error)
        raise
