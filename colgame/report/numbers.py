"""Numbers as people read them."""

import math

from colgame.common.intervals import Estimate
from colgame.game.deals import ends_of


def percent(fraction: float, digits: int = 2) -> str:
    """A gain with its sign, as in ``+1.25%``."""
    return "n/a" if math.isnan(fraction) else f"{100 * fraction:+z.{digits}f}%"


def is_nothing(gain: Estimate) -> bool:
    """Whether it would print as zeros, interval and all."""
    return all(abs(end) < 5e-5 for end in ends_of(gain))


def percent_interval(estimate: Estimate, digits: int = 2) -> str:
    """A gain with its interval, as in ``+1.25% (1.10 to 1.40)``."""
    ends = _ends(100 * estimate.low, 100 * estimate.high, digits)
    return percent(estimate.mean, digits) + ends


def number_interval(estimate: Estimate, digits: int = 3) -> str:
    """A number with its interval, as in ``0.867 (0.864 to 0.870)``."""
    if math.isnan(estimate.mean):
        return "n/a"
    return f"{estimate.mean:z.{digits}f}{_ends(estimate.low, estimate.high, digits)}"


def percent_margin(estimate: Estimate) -> str:
    """A gain with its interval where room is short, as in ``+1.25% ±0.15``."""
    margin = 100 * (estimate.high - estimate.mean)
    return percent(estimate.mean) + ("" if math.isnan(margin) else f" ±{margin:.2f}")


def amount(value: float) -> str:
    """A weight, a utility or a sum of money: three digits, or all that precede the point."""
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e15 else f"{round(value, 12):z.3g}"


def money(value: float, currency: str | None = None, largest: float | None = None) -> str:
    """To three digits of ``largest``, since no sum here is surer than the gain behind it."""
    size = abs(value if largest is None else largest)
    if 0 < size < math.inf:
        value = round(value, 2 - math.floor(math.log10(size)))
    return f"{amount(value)} {currency or ''}".strip()


def money_interval(estimate: Estimate, currency: str | None) -> str:
    """As in ``138,000 EUR (-68,000 to 343,000)``."""
    if not estimate.low < estimate.high:
        return money(estimate.mean, currency)
    largest = max(-estimate.low, estimate.high)
    low, high = (money(end, largest=largest) for end in (estimate.low, estimate.high))
    return f"{money(estimate.mean, currency, largest)} ({low} to {high})"


def amount_interval(estimate: Estimate) -> str:
    """An amount and its interval, all to the same decimal place."""
    largest = max(abs(estimate.low), abs(estimate.high))
    if not 0 < largest < math.inf or estimate.low == estimate.high:
        return amount(estimate.mean)
    style = f"z,.{max(0, 2 - math.floor(math.log10(largest)))}f"
    return f"{estimate.mean:{style}} ({estimate.low:{style}} to {estimate.high:{style}})"


def share(fraction: float) -> str:
    """A whole percentage that never rounds a doubt up to 100% or a chance down to 0%."""
    if 0 < fraction <= 0.005 or 0.995 <= fraction < 1:
        return f"{min(max(fraction, 0.001), 0.999):.1%}"
    return f"{fraction:.0%}"


def chance(fraction: float) -> str:
    """A share of resamples, which can never show that something is certain or impossible."""
    return "over 99%" if fraction > 0.99 else "under 1%" if fraction < 0.01 else f"{fraction:.0%}"


def byte_size(count: float) -> str:
    for unit, size in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= size:
            return f"{count / size:.1f} {unit}"
    return f"{count:.0f} B"


def _ends(low: float, high: float, digits: int) -> str:
    if math.isnan(low) or low == high:
        return ""
    if math.isinf(low) and math.isinf(high):
        return " (unbounded)"
    return f" ({low:z.{digits}f} to {high:z.{digits}f})"
