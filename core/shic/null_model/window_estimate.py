"""The window that a population would get, found without the cost of fitting it."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from shic.null_model.tuning import Tuner
from shic.null_model.window import Scale, WindowChooser
from shic.utils.errors import ShicError


@attrs.frozen(eq=False)
class WindowEstimate:
    window: int
    _chooser: WindowChooser
    _scale: Scale

    def can_use(self, window: int) -> bool:
        try:
            self._chooser.check(window, self._scale)
        except ShicError:
            return False
        return True


def common_window(estimates: Sequence[WindowEstimate]) -> int:
    """Of the populations' own windows, the one that most can use, and nearest to the middle.

    The smaller wins a tie, since a large window is slow to simulate for a diverse population.
    """
    windows = sorted(one.window for one in estimates)
    middle = windows[(len(windows) - 1) // 2]
    nearest = sorted(set(windows), key=lambda window: (abs(window - middle), window))
    return max(nearest, key=lambda window: sum(one.can_use(window) for one in estimates))


def estimate_window(tuner: Tuner) -> WindowEstimate:
    sized = tuner.choose_window()
    return WindowEstimate(sized.chosen.window, tuner.chooser, tuner.anchored_scale(sized.rates))
