"""One site of a pilot as a process: it types what ``status`` says, and trades files by a mailbox.

python site_process.py NAME PARTNER MAILBOX
"""

import json
import shlex
import shutil
import sys
import time
from pathlib import Path

from click.testing import CliRunner

from colgame.cli.main import main

name, partner, mailbox = sys.argv[1], sys.argv[2], Path(sys.argv[3])


def run(*words):
    result = CliRunner().invoke(main, [*words, "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def post(file):
    shutil.copy(file, mailbox / f"{file}.part").rename(mailbox / file)


def fetch(file):
    deadline = time.monotonic() + 300
    while not (mailbox / file).exists():
        assert time.monotonic() < deadline, f"{file} never came"
        time.sleep(0.05)
    shutil.copy(mailbox / file, file)


opening = f"pilot open log.csv --site site --name {name} --max-epsilon 10 --out {name}.card"
results = [run(*opening.split(), "--catalogue", "items.txt")]
post(f"{name}.card")
fetch(f"{partner}.card")
verb = "open"
while verb != "recommend":
    hints = run("pilot", "status", "--site", "site")["next_steps"]
    command = hints[verb == "open" and name == "ash"]["command"]  # Ash only buys
    words = shlex.split(command.replace("PARTNER", partner))[1:]
    verb = words[1]
    if verb == "offer":
        side = words.index("AMOUNT") - 1
        price = ["--pay", "120k"] if name == "ash" else ["--ask", "80k"]
        words[side : side + 2] = [*price, "--epsilon", "6"]
    if verb in ("receive", "agree"):
        fetch(words[2])
    results.append(run(*words))
    if verb in ("send", "offer"):
        post(results[-1]["out"])
print(json.dumps([*results, run("pilot", "status", "--site", "site")]))
