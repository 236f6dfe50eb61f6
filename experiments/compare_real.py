"""``compare`` on ML-100K with the films dealt out, and on Douban's books with its music.

python -m experiments.compare_real
"""

import colgame
from colgame.report.canvas import save_figure
from colgame.report.comparison import figure
from experiments.shared import FIGURES, RATING_SETS, data_file, publish
from experiments.vertical_real import REPEATS, summary


def measured(*names, **options):
    result = colgame.compare(*map(data_file, names), repeats=REPEATS, protect="none", **options)
    print(result, flush=True)
    return result


def main():
    results = {
        "ML-100K": measured(RATING_SETS["ML-100K"]),
        "ML-100K, 60% shared": measured(RATING_SETS["ML-100K"], overlap=0.6),
        "Douban": measured("douban/book.csv.gz", "douban/music.csv.gz"),
    }
    entries = (entry for one in results.values() for entry in one.standings.entries)
    names = dict.fromkeys(entry.name for entry in entries if entry.role != "control")
    advised = " | ".join(one.recommended for one in results.values())
    publish(
        "evidence/vertical.md",
        "compare",
        f"{summary(results, names)}\n| Recommended with `--protect none` | {advised} |",
    )
    save_figure(figure(results["ML-100K"]), FIGURES / "compare.png")


if __name__ == "__main__":
    main()
