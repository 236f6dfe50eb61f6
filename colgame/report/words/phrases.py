"""Parts of sentences."""

from colgame.common.intervals import Estimate


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def noise_mark(gain: Estimate) -> str:
    return "(within noise, so maybe nothing)" if gain.within_noise and gain.low != gain.high else ""
