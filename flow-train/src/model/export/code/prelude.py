import math

_NAME_QUANTILES: tuple[tuple[float, float, float], ...] = ()
_NAME_ALIASES: tuple[int, ...] = ()
_NAME_SPLITTER = 1.0


def _name_single(value: float) -> float:
    """The nearest 32-bit float, by Veltkamp's splitting. A chip holds its readings so."""
    wide = value * _NAME_SPLITTER
    return wide - (wide - value)


def _name_is_finite(value: float) -> bool:
    """Whether a 32-bit float holds the value, and it is not NaN."""
    # Halved, since a board may read the limit itself as infinite.
    return 0.5 * abs(value) <= 1.7014118e38


def _name_exp2_neg(x: float) -> float:
    return math.pow(0.5, x)


def _name_exp_neg(x: float) -> float:
    return math.exp(-x) if x < 80.0 else 0.0


def _name_tanh(a: float) -> float:
    """Small builds of MicroPython have no math.tanh."""
    e = _name_exp_neg(2.0 * abs(a))
    t = (1.0 - e) / (1.0 + e)
    return -t if a < 0.0 else t


def _name_ln(x: float) -> float:
    """As math.log, but with NaN where that raises."""
    return math.log(x) if x > 0.0 else float("nan")


def _name_normal(bits: int) -> float:
    """A standard normal draw: the top bit is the sign, and the rest the tail's probability."""
    tail = _name_single(float((bits << 1 | 1) & 0xFFFFFFFF))
    mantissa, exponent = math.frexp(tail)
    constant, slope, bend = _NAME_QUANTILES[(4 * (exponent + 125) + int(8 * mantissa)) % 128]
    z = constant + tail * (slope + tail * bend)
    return -z if bits >> 31 & 1 else z


def _name_choice(first: int, second: int) -> int:
    """24 random bits, made of those of a sample's two words that matter least to its draws."""
    return (first << 12 ^ second) & 0xFFFFFF


def _name_pick(first: int, second: int) -> int:
    """Which Gaussian to draw from, by Walker's alias method."""
    scaled = _name_choice(first, second) * len(_NAME_ALIASES)
    bucket = _NAME_ALIASES[scaled >> 24]
    return scaled >> 24 if (scaled & 0xFFFFFF) << 8 < bucket else bucket & 0xFF


def _name_pick_by_heights(first: int, second: int, heights: list[float], count: int) -> int:
    """Which Gaussian to draw from, by an alias table made of the weights over their mean."""
    scaled = _name_choice(first, second) * count
    own = alias = scaled >> 24
    tall = 0
    for turn in range(count):
        # A low bucket is topped up from a tall one. If that leaves it low after its turn, it is next.
        low = turn
        while low <= turn and heights[low] < 1.0:
            while tall < count and heights[tall] <= 1.0:
                tall += 1
            if tall == count:
                break
            heights[tall] -= 1.0 - heights[low]
            if low == own:
                alias = tall
            low = tall
    return own if scaled & 0xFFFFFF < heights[own] * 16777216.0 else alias
