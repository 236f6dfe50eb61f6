"""What whole commands cost with their defaults: python -m experiments.commands"""

import tempfile

from experiments.shared import RATING_SETS, data_file, markdown_table, publish
from experiments.timing import hardware, run_colgame

# A run that comes twice finds its checkpoints the second time.
RUNS = (
    ("plan", "ML-100K", ""),
    ("plan", "ML-1M", ""),
    ("plan", "ML-1M", ", from checkpoints"),
    ("compare --quick", "ML-100K", ""),
)


def main():
    rows = []
    with tempfile.TemporaryDirectory() as checkpoints:
        environment = {"COLGAME_CACHE": checkpoints}
        run_colgame("plan", environment=environment)  # compiles
        for command, data, remark in RUNS:
            ratings = data_file(RATING_SETS[data])
            cost = run_colgame(*command.split(), ratings, environment=environment)
            memory = f"{cost.peak_bytes / 1e9:.1f} GB"
            rows.append([f"`{command}`{remark}", data, f"{cost.cpu_seconds:.0f}", memory])
    table = markdown_table(["Command", "Data", "CPU seconds", "Memory"], rows)
    publish("evidence/performance.md", "commands", f"{table}\n\nHardware: {hardware()}.")


if __name__ == "__main__":
    main()
