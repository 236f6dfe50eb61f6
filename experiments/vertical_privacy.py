"""What each vertical privacy mechanism keeps on Adult, one party protecting at a time.

python -m experiments.vertical_privacy
"""

import colgame
from colgame.curves.guarantee import level_of
from colgame.report.numbers import percent_interval
from experiments.shared import data_file, publish
from experiments.vertical_real import REPEATS

EPSILONS = {
    "randomized-response": (3, 1),
    "score-response": (10, 5, 2),
    "private-encoder": (10,),
    "fixed-encoder": (10,),
}


def main():
    lines, adult = [], data_file("adult/adult.data")
    for name, epsilons in EPSILONS.items():
        levels, party = [level_of(one) for one in epsilons], int(name != "randomized-response")
        options = (
            {"levels": 0, "partner_mechanism": name, "partner_levels": levels}
            if party
            else {"levels": levels, "partner_levels": 0}
        )
        # At this weight there is no deal, and so nothing to confirm.
        curves = colgame.vertical(
            adult, label="c15", methods="zero-fill", repeats=REPEATS, privacy_weight=1e3, **options
        ).curves
        gains = [
            percent_interval(curves.gain(0, *((0, step) if party else (step, 0))), 1)
            for step in range(1 + len(epsilons))
        ]
        kept = (f"{gain} at epsilon {one}" for gain, one in zip(gains[1:], epsilons, strict=True))
        lines.append(f"- `{name}`: {', '.join(kept)}.")
    publish("evidence/vertical.md", "privacy", "\n".join([f"- No protection: {gains[0]}.", *lines]))


if __name__ == "__main__":
    main()
