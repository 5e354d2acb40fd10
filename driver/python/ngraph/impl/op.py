"""Constants that operators take."""

import enum


class Quantize:
    class RoundMode(enum.Enum):
        """The first five say where ties go. "Toward infinity" is away from zero."""

        ROUND_NEAREST_TOWARD_INFINITY = 0
        ROUND_NEAREST_TOWARD_ZERO = 1
        ROUND_NEAREST_UPWARD = 2
        ROUND_NEAREST_DOWNWARD = 3
        ROUND_NEAREST_TOWARD_EVEN = 4
        ROUND_TOWARD_INFINITY = 5
        ROUND_TOWARD_ZERO = 6
        ROUND_UP = 7
        ROUND_DOWN = 8
