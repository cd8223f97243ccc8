import numpy as np

from speakercam.lens import Direction
from speakercam.seeing.detector import Sighting
from speakercam.seeing.tracker import Tracker
from speakercam.seeing.tracks import Observation


def run(looks, score=0.95, near=()):
    """`looks` has the azimuths seen every 0.3 s; gives {id: azimuth} of those present after each."""
    tracker, box, present = Tracker(), np.array([-1.2, -0.8, 1.2, 2.2]), []
    for n, azimuths in enumerate(looks):
        seen = [
            Observation(
                0.3 * n,
                Direction(a % 360, 0),
                7 if a in near else 4,
                box,
                None,
                Sighting(box, box, score, 0.0),
            )
            for a in azimuths
        ]
        tracker.update(0.3 * n, seen, lambda _: True)
        present.append({t.id: round(t.direction.azimuth_deg) for t in tracker.tracks if t.present})
    return present


def test_a_brief_occlusion_goes_unnoticed_and_a_long_one_keeps_the_id():
    present = run([[80, 100]] * 8 + [[100]] * 3 + [[80, 100]] * 8 + [[100]] * 60 + [[81, 100]] * 2)
    assert all(p == {1: 80, 2: 100} for p in present[:19])
    assert present[40] == {2: 100}
    assert present[-1] == {1: 81, 2: 100}


def test_a_walker_keeps_their_id_across_the_seam_and_past_someone_seated():
    present = run([[340 + 5 * n, 12] for n in range(12)])
    assert set(present[-1]) == {1, 2}
    assert (present[-1][1], present[-1][2]) == (35, 12)


def test_one_doubtful_sighting_is_nobody():
    assert not any(run([[90], [], [], [90], []], score=0.6))


def test_someone_new_does_not_take_a_neighbours_id():
    assert run([[90]] * 5 + [[90, 97]] * 2)[-1] == {1: 90, 2: 97}


def test_someone_hidden_does_not_lend_their_id_to_a_nearer_face():
    assert run([[95]] * 6 + [[104]] * 6, near=[104])[-1] == {2: 104}


def test_someone_seated_does_not_leap_to_a_face_across_the_room():
    assert run([[95]] * 6 + [[110]] + [[95]] * 6)[-1] == {1: 95}
    assert run([[95]] * 6 + [[110]])[-1][1] == 95


def test_someone_behind_a_neighbour_is_held_for_a_while():
    present = run([[92, 104]] * 6 + [[92, 99]] + [[92, 95]] + [[95]] * 70, near=[104, 99, 95])
    assert all(p.get(1) == 92 for p in present[:50])
    assert present[-1] == {2: 95}


def test_a_glimpse_of_a_face_behind_someone_is_not_held():
    assert run([[95]] * 3 + [[95, 92]] * 2 + [[95]] * 4, near=[95])[-1] == {1: 95}


def test_someone_who_comes_nearer_leaves_no_ghost_behind_themselves():
    assert run([[92]] * 6 + [[95]] * 7, near=[95])[-1] == {2: 95}
