"""What depth-first searches share: each frame has range(next, children, stride) left to open."""

import numpy as np

from gainset.model.arrays import Array


def _children_left(frames: Array) -> Array:
    left: Array = np.maximum(-((frames["next"] - frames["children"]) // frames["stride"]), 0)
    return left


def remaining_share(frames: Array) -> float:
    return float(_children_left(frames) @ frames["share"])


def split_frames(frames: Array) -> Array | None:
    """Move every other child of the shallowest unfinished frame to a new stack of frames."""
    unfinished = np.flatnonzero(_children_left(frames))
    if not len(unfinished):
        return None
    given = frames[: unfinished[0] + 1].copy()
    kept = frames[unfinished[0]]
    kept["next"] += kept["stride"]
    kept["stride"] = given[-1]["stride"] = min(2 * kept["stride"], kept["children"])
    return given
