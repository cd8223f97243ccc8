"""Follows a face's pose without landmarks: a sparse template in a particle filter (STCTracker).

The template is 180 grey values at points in three dimensions. Each particle is a guess
at place, size, turn and light, weighed by how well the template then matches the picture.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from speakercam import boxes
from speakercam.arrays import Floats
from speakercam.frame import Frame, placement
from speakercam.jit import kernel

PATCH_PX, PATCH_FACES = 72, 2.0
POINTS, PARTICLES = 180, 96
HEAD = np.array([0.42, 0.62, 0.5])  # half its width, height and depth, in face heights
# A particle: x and y in face heights, log size, yaw, pitch, roll, and log brightness.
X, Y, SIZE, YAW, PITCH, ROLL, LIGHT = range(7)
WANDER = np.array([0.06, 0.02, 0.005, 0.06, 0.02, 0.015, 0.02])
JUMP = np.array([0.18, 0.06, 0, 0, 0, 0, 0])
# Each round's spread and blur. The first only slides the face, to catch up with a sudden move.
ROUNDS = ((JUMP, 0), (WANDER, 0), (0.7 * WANDER, 1), (0.35 * WANDER, 1))
MOST_TURN_RAD = np.radians([85, 50, 45])
BLURS_PX = (2.0, 1.0, 20.0)
OUTLIER, SHARPNESS, LOST = 1.0, 110.0, 0.29  # the first is in the template's own contrast


class Pose(NamedTuple):
    head: Floats  # a square as tall as the face, in camera pixels
    yaw_deg: float = 0.0  # toward the picture's right
    pitch_deg: float = 0.0  # up
    roll_deg: float = 0.0  # clockwise


@kernel
def _rotation(state: Floats) -> Floats:
    """From the head's frame to the camera's: right, down, away."""
    cy, cp, cr = math.cos(state[YAW]), math.cos(state[PITCH]), math.cos(state[ROLL])
    sy, sp, sr = math.sin(state[YAW]), math.sin(state[PITCH]), math.sin(state[ROLL])
    return np.array(
        (
            (cr * cy, cr * sy * sp - sr * cp, -cr * sy * cp - sr * sp),
            (sr * cy, sr * sy * sp + cr * cp, cr * sp - sr * sy * cp),
            (sy, -cy * sp, cy * cp),
        )
    )


@kernel
def _mismatch(patch: Floats, template: Floats, weights: Floats, particles: Floats) -> Floats:
    """From 0 to 1 for each particle. A template's row is a point and its grey."""
    errors, px = np.empty(len(particles)), PATCH_PX / PATCH_FACES
    for k in range(len(particles)):
        state = particles[k]
        r, size, light = _rotation(state), math.exp(state[SIZE]), math.exp(-state[LIGHT])
        error = 0.0
        for n in range(len(template)):
            p = template[n]
            x = state[X] + size * (r[0, 0] * p[0] + r[0, 1] * p[1] + r[0, 2] * p[2])
            y = state[Y] + size * (r[1, 0] * p[0] + r[1, 1] * p[1] + r[1, 2] * p[2])
            x = min(max(x * px + (PATCH_PX - 1) / 2, 0), PATCH_PX - 1.001)
            y = min(max(y * px + (PATCH_PX - 1) / 2, 0), PATCH_PX - 1.001)
            i, j, u, v = int(y), int(x), x % 1, y % 1
            above = patch[i, j] + u * (patch[i, j + 1] - patch[i, j])
            below = patch[i + 1, j] + u * (patch[i + 1, j + 1] - patch[i + 1, j])
            miss = (((above + v * (below - above)) * light - p[3]) / OUTLIER) ** 2
            # Bounded, so that a hand spoils only what it covers.
            error += weights[n] * miss / (1 + miss)
        errors[k] = error
    return errors


def _patch(frame: Frame, middle: Floats, tall_px: float) -> Floats:
    """Coarse detail and fine, without the shading, which changes as a head turns."""
    size = PATCH_PX, PATCH_PX
    grey = frame.sample(0, placement(boxes.around(middle, PATCH_FACES * tall_px), size), size)
    *blurred, shading = (cv2.GaussianBlur(grey.astype("f4"), (0, 0), px) for px in BLURS_PX)
    return np.asarray(100 * (np.array(blurred) - shading) / (shading + 10), np.float32)


def _plain_face() -> Floats:
    """Points on the front of an ellipsoid, in the head's frame."""
    x, y = np.mgrid[-0.9:0.9:25j, -0.9:0.8:27j].reshape(2, -1)
    points = np.column_stack([x, y, -np.sqrt(np.maximum(1 - x * x - y * y, 0))]) * HEAD
    front: Floats = points[x * x + y * y < 0.9]
    return front


class TemplateTracker:
    def __init__(self, frame: Frame, pose: Pose) -> None:
        """Learn a face whose pose is known; the nearer to frontal, the better.

        The head is taken for an ellipsoid, which follows a turn better than the mesh's shape does.
        """
        self._middle, self._tall_px = boxes.centre(pose.head), float(boxes.size(pose.head)[1])
        state = np.array([0, 0, 0, *np.radians(pose[1:]), 0])
        points, turn = _plain_face(), _rotation(state)
        seen = points @ turn.T
        normals = points / HEAD**2
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        patch = _patch(frame, self._middle, self._tall_px)
        at = (seen[None, :, :2] * PATCH_PX / PATCH_FACES + (PATCH_PX - 1) / 2).astype(np.float32)
        detail = np.abs(patch[1] - patch[0]) + np.hypot(
            *np.gradient(patch[1])
        )  # extremes and edges
        *greys, interest = (
            cv2.remap(plane, at[..., 0], at[..., 1], cv2.INTER_LINEAR)[0]
            for plane in (*patch, detail)
        )
        self._rng = np.random.default_rng(0)
        # Drawn, rather than the best taken, so that they do not all crowd round the eyes.
        odds = (interest + 0.1) * ((normals @ turn[2] < -0.25) + 1e-6)
        chosen = self._rng.choice(len(odds), POINTS, False, odds / odds.sum())
        chosen_greys = np.array(greys)[:, chosen]
        self._contrasts = chosen_greys.std(1).clip(1)[:, None]
        self._templates = [np.c_[points[chosen], grey] for grey in chosen_greys / self._contrasts]
        self._normals = normals[chosen]
        self._particles = np.tile(state, (PARTICLES, 1))
        self.mismatch = 0.0

    def step(self, frame: Frame) -> Pose | None:
        """The pose in a later frame, or None while the template does not match."""
        patch = _patch(frame, self._middle, self._tall_px) / self._contrasts[..., None]
        # All particles are judged on the same points, or one could win by turning the bad ones away.
        particles = self._particles
        facing = (-self._normals @ _rotation(particles.mean(0))[2] + 0.4).clip(1e-6, 0.5)
        facing /= facing.sum()
        for spread, level in ROUNDS:
            moves = self._rng.standard_normal(particles.shape) * spread
            moves[0] = 0
            # Half the guesses turn the head under a face that stays put, which looks much the same.
            moves[::2, X] -= 0.9 * HEAD[2] * moves[::2, YAW] * np.cos(particles[::2, YAW])
            moves[::2, Y] += 0.9 * HEAD[2] * moves[::2, PITCH]
            particles = particles + moves
            particles[:, YAW:LIGHT] = particles[:, YAW:LIGHT].clip(-MOST_TURN_RAD, MOST_TURN_RAD)
            errors = _mismatch(patch[level], self._templates[level], facing, particles)
            ranks = np.exp(SHARPNESS * (errors.min() - errors)).cumsum()
            picks = (np.arange(PARTICLES) + 0.5) * (ranks[-1] / PARTICLES)
            particles = particles[np.searchsorted(ranks, picks)]
        self.mismatch = float(errors.min())
        if self.mismatch > LOST:  # wait where the face was last seen
            return None
        state = particles.mean(0)
        self._middle = self._middle + state[:SIZE] * self._tall_px
        self._tall_px *= math.exp(state[SIZE])
        particles[:, :YAW] -= state[:YAW]
        self._particles = particles
        yaw_deg, pitch_deg, roll_deg = np.degrees(state[YAW:LIGHT]).tolist()
        return Pose(boxes.around(self._middle, self._tall_px), yaw_deg, pitch_deg, roll_deg)
