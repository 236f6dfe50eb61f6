"""Run every experiment, and so rewrite every figure in the docs. Keep the machine idle."""

import subprocess
import sys
from pathlib import Path

ARGUMENTS = {"scale": ["--huge"], "reading": ["10", "100"]}

scripts = [
    path.stem
    for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))
    if '__name__ == "__main__"' in path.read_text("utf-8")
]
failed = []
for name in scripts:
    print(f"== {name}", flush=True)
    if subprocess.call([sys.executable, "-m", f"experiments.{name}", *ARGUMENTS.get(name, [])]):
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
