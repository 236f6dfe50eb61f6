"""What the attacks achieve on one half of ML-1M and of Diginetica."""

import colgame
from colgame.common.odds import in_100
from colgame.curves.guarantee import level_of
from colgame.data.parties import form_parties
from colgame.privacy.attacks.table import ATTACKS
from colgame.privacy.mechanisms import MECHANISMS
from colgame.report.words.risk import worst_chances
from colgame.simulation.risk import measure_risks
from colgame.simulation.simulator import Simulator, read_procedure
from experiments.shared import RATING_SETS, data_file, markdown_table, publish

# Each release as a mechanism and an epsilon, or the share that suppression withholds.
RELEASES = {
    ("ML-1M", RATING_SETS["ML-1M"]): [
        ("suppression", 0),
        ("suppression", 0.5),
        ("randomized-response", 5),
        ("randomized-response", 1),
        ("binned-response", 2),
    ],
    ("Diginetica", "events/diginetica.csv.gz"): [
        ("suppression", 0),
        ("co-occurrence", 10),
        ("co-occurrence", 3),
    ],
}


def row(simulator, mechanism, amount):
    suppresses = mechanism == "suppression"
    sender = 0, MECHANISMS[mechanism], [amount if suppresses else level_of(amount)]
    [risk] = measure_risks(simulator, [[sender]])
    chances = worst_chances(risk, {0: 0})
    label = f"`{mechanism}`, {'' if suppresses else 'epsilon '}{amount}" if amount else "raw"
    return [label, *(cell(*chances[one][1:]) if one in chances else "" for one in ATTACKS)]


def cell(right, most):
    return f"{in_100(right)}" + f" ({in_100(most, at_most=True)})" * (most < 1)


def main():
    rows = []
    for (name, file), releases in RELEASES.items():
        parties = form_parties([colgame.read_ratings(data_file(file))])
        with Simulator(parties, read_procedure(cache=False)) as simulator:
            rows += [[name, *row(simulator, *release)] for release in releases]
    publish("evidence/privacy.md", "risk", markdown_table(["data", "release", *ATTACKS], rows))


if __name__ == "__main__":
    main()
