"""Calibration on the live box: quickly on request, and slowly through every meeting."""

from functools import partial

from speakercam.fusion.calibration import Calibrator
from speakercam.live.demand import Status
from speakercam.loop import Moment
from speakercam.people import turned
from speakercam.settings.schema import CalibrationSettings, Settings
from speakercam.worker import ThreadWorker

ASKED_FIT_S, REFINE_FIT_S = 2.0, 120.0


class Learning:
    def __init__(self) -> None:
        self._fits: ThreadWorker[CalibrationSettings | None] = ThreadWorker("calibration")
        self._basis: object = None
        self._calibrator: Calibrator | None = None
        self._fitted_s = 0.0
        self._found: CalibrationSettings | None = None

    def step(self, moment: Moment, settings: Settings, asked: bool) -> None:
        t_s, mics_m = moment.frame.t_s, settings.array.mics_m
        if self._basis != (basis := (mics_m, settings.camera, settings.head, asked)):
            self._basis, self._found, self._fitted_s = basis, None, t_s
            self._calibrator = Calibrator(mics_m) if mics_m else None
            self._fits.abandon()
        if self._calibrator and (asked or settings.calibration.refine):
            for heard in moment.heard:
                people = turned(moment.people, -moment.array_turn_deg)
                self._calibrator.learn(heard, people, settings.calibration)
            self._found = self._fits.collect(t_s) or self._found
            if not self._fits.busy and t_s - self._fitted_s > (
                ASKED_FIT_S if asked else REFINE_FIT_S
            ):
                self._fitted_s = t_s
                self._fits.start(t_s, partial(self._calibrator.fit, settings.calibration))

    def status(self) -> Status:
        places = self._calibrator.places if self._calibrator else []
        return {
            "places_deg": sorted(round(p.person.azimuth_deg) for p in places),
            "found": self._found and self._found.model_dump(mode="json", exclude={"refine"}),
        }
