"""Which of a user's samples train and which test. Neighbouring frames look alike, so they stay on one side."""

import math
from collections import defaultdict

from stereoforge.datasets.layout import Entry
from stereoforge.errors import StereoforgeError

GAP = 0.05  # of a sequence that has to be cut lies unused between its two parts


def _as_given(entries: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    test = [entry for entry in entries if entry.split == "test"]
    training = [entry for entry in entries if entry.split != "test"]
    if both := {entry.sequence for entry in test} & {entry.sequence for entry in training}:
        raise StereoforgeError(
            f"The sequence '{min(both)}' has both training and test frames. Give each sequence one split, or none."
        )
    return training, test


def split(entries: list[Entry], test_share: float) -> tuple[list[Entry], list[Entry]]:
    """The files' own split if they have one. Otherwise the last sequences test, or failing that the end of the last."""
    if any(entry.split == "test" for entry in entries):
        return _as_given(entries)
    if test_share in (0, 1):
        return ([], entries) if test_share else (entries, [])
    sequences = defaultdict(list)
    for entry in entries:
        sequences[entry.sequence].append(entry)
    wanted, held, tested = test_share * len(entries), 0, set()
    for name, frames in reversed(sequences.items()):
        nearer = abs(held + len(frames) - wanted) < abs(held - wanted) or (not held and 2 * len(frames) <= len(entries))
        if nearer and held + len(frames) < len(entries):
            held += len(frames)
            tested.add(name)
    if tested or len(entries) < 3:
        return [each for each in entries if each.sequence not in tested], [
            each for each in entries if each.sequence in tested
        ]
    *others, last = sequences.values()
    first_tested = len(last) - math.ceil(wanted)
    kept = last[: max(first_tested - math.ceil(GAP * len(last)), 0)]
    return [entry for frames in others for entry in frames] + kept, last[first_tested:]
