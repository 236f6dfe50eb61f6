"""Where the time of the vertical training loop goes: SplitNN with zero fill on Adult.

python -m experiments.vertical_loop
"""

import cProfile
import pstats
import time

from colgame.data.read_table import read_table
from colgame.federated.one_thread import one_thread
from colgame.federated.vertical.dealing import deal_table
from colgame.federated.vertical.loop import warm_up
from colgame.federated.vertical.partnership import Columns
from colgame.federated.vertical.runs import prepare
from colgame.federated.vertical.splitnn import zero_fill_at
from colgame.federated.vertical.trial import table_trial
from experiments.shared import data_file, markdown_table, publish

PARTS = {
    "Forward pass, both parties": ("fitting.py", "loss"),
    "Backward pass at A": ("_tensor.py", "backward"),
    "Backward pass at B": ("parties.py", "return_gradients"),
    "Adam": ("optimizer.py", "wrapper"),
    "Validation": ("loop.py", "judged"),
}


def main():
    table = read_table(data_file("adult/adult.data"))
    parties = deal_table(table, Columns("c15"), partner_columns=None, overlap=0.5, skew=0, seed=0)
    federation = prepare(table_trial(parties, 1.0, 0, 0)).federation
    fit = zero_fill_at, federation, federation.architecture.start
    warm_up()
    with one_thread():
        started = time.process_time()
        federation.seeded(*fit)
        seconds, profile = time.process_time() - started, cProfile.Profile(time.process_time)
        profile.runcall(federation.seeded, *fit)
    stats = pstats.Stats(profile)

    def calls_and_time(file, function):
        found = (v for k, v in stats.stats.items() if k[0].endswith(file) and k[2] == function)
        _, calls, _, cumulative, _ = max(found, key=lambda entry: entry[3])
        return calls, cumulative

    shares = {part: calls_and_time(*place)[1] / stats.total_tt for part, place in PARTS.items()}
    shares["Batching, averaging and the rest"] = 1 - sum(shares.values())
    rows = [[part, f"{share:.0%}"] for part, share in shares.items()]
    epochs, count = calls_and_time(*PARTS["Validation"])[0] - 1, len(federation.active.labelled)
    speed = (
        f"One fit on {count:,} rows takes {epochs} epochs and {seconds:.2f} CPU seconds: "
        f"{epochs * count / seconds / 1000:,.0f} thousand rows a second on one core."
    )
    publish("vertical.md", "loop", f"{speed}\n\n{markdown_table(['Part', 'Share'], rows)}")


if __name__ == "__main__":
    main()
