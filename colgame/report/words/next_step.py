"""What to do after a decision: in a sentence and, where one can be known, as a command."""

import math
import shlex
from dataclasses import dataclass
from itertools import pairwise, takewhile
from pathlib import PurePath

from colgame.common.flags import flag, spelled
from colgame.data.options import ReaderOptions
from colgame.game.decision import Decision
from colgame.game.solution import Solution
from colgame.report.words.phrases import joined

_YOUR_FILE = "YOUR_FILE"
_OPEN = "Each side starts like this, and cannot raise its cap on epsilon later:"
_REASONS = {
    "suspect-data": "Act on the warning, and run this again.",
    "others-failed": "Run the plan with these options, which measures this deal again.",
    "within-noise": "Measure again with more data before you sign.",
}


@dataclass(frozen=True)
class Instruction:
    text: str
    command: str = ""


def after(decision: Decision) -> Instruction:
    """As far as the decision alone tells."""
    if decision.deal and decision.setting.is_summed:
        return Instruction(
            "Decide whether to build the secure sum, which colgame does not provide."
        )
    if decision.deal:
        sign = "Put these terms in a written agreement, since nothing else holds a party to them."
        return Instruction(joined(_for_money(decision), sign))
    if decision.reason == "nothing-allowed":
        limits = ["max_risk"] * decision.setting.limits.on_risk + ["max_epsilon", "protect"]
        return Instruction(
            f"Measure stronger protection, or allow weaker with {' or '.join(map(flag, limits))}. "
            f"Only {flag('protect', 'none')} allows raw data."
        )
    if decision.reason == "one-sided" and len(decision.parties) == 2:
        return Instruction(
            f"A party can take part and send nothing under {flag('protocol', 'exchange')}, "
            f"without {flag('same_level', True)}."
        )
    if decision.reason == "protection-unmeasured":
        return Instruction(f"Leave {flag('privacy', False)} out to measure it.")
    if decision.reason == "better-model":
        return with_the_better_model()
    again = "There is nothing to sign. Ask again with more data, or about a larger partner."
    return Instruction(_REASONS.get(decision.reason, again))


def with_the_better_model() -> Instruction:
    return Instruction(f"Plan again with that model: {flag('learner', 'bayes')}.")


def after_solving(solution: Solution, plan_command: str = "") -> Instruction:
    """Between two parties, who can settle a doubt by more repeats or go on to a pilot."""
    decision, curves = solution.decision, solution.curves
    files, options = _parsed(plan_command)
    if plan_command and not files:
        return Instruction(
            "Ask about your own log or ratings:", f"colgame plan {_YOUR_FILE} --out plan"
        )
    pilot = _pilot_command(solution, files, options)
    if decision.deal and pilot:
        why = "Run a pilot, in which neither side sees the other's data."
        return Instruction(joined(_for_money(decision), why, _OPEN), pilot)
    if decision.reason != "within-noise":
        return after(decision)
    if not (curves.is_forward or solution.is_confirmed) and (repeats := solution.settling_repeats):
        return Instruction(
            f"Measuring {repeats} times ({flag('repeats', repeats)}) should settle it."
        )
    if pilot and (curves.estimator_error is not None or is_dealt_out(solution)):
        why = "A pilot measures what the real partner brings, before any price is set."
        return Instruction(joined(why, _OPEN), pilot)
    return Instruction("More repeats are unlikely to settle it. Ask again when there is more data.")


def is_dealt_out(solution: Solution) -> bool:
    return any(one.code == "dealt-parties" for one in solution.curves.findings)


def how_to_give_money() -> str:
    return f"add {flag('value_per_percent', '100k')} and {flag('currency', 'EUR')}"


def _for_money(decision: Decision) -> str:
    is_a_share = decision.payment is not None and decision.payment.amount is None
    return f"For the payment in money, {how_to_give_money()}." * is_a_share


def _pilot_command(solution: Solution, files: list[str], options: dict[str, str]) -> str:
    """Which reads the first file as the plan did. Empty where a pilot cannot protect that deal."""
    curves, setting, best = solution.curves, solution.decision.setting, solution.decision.best
    unit = "user" if curves.feedback == "events" else "value"
    senders = [part for part in best.parts if part.sends] if best else []
    if {part.protects for part in senders} != {unit} or options.get("--by") == "items":
        return ""
    if curves.protocol not in ("joint", "exchange"):
        return ""
    cap = setting.limits.epsilon_for(unit)
    cap = cap if math.isfinite(cap) else max(part.epsilon or 0 for part in senders)
    is_own = bool(files) and files[0] != "FILE" and "--party-column" not in options
    file = files[0] if is_own else _YOUR_FILE
    stem = PurePath(file).name.split(".")[0] if is_own and files[1:] else ""
    name = options.get("--names", "").split(",")[0] or stem or "YOUR_NAME"
    words = ["./" * file.startswith("-") + file, "--site", "site", "--name"]
    words += [name, "--max-epsilon", f"{cap:g}"]
    words += ["--protect", unit] * (unit != "user")
    words += ["--currency", setting.currency] if setting.currency else []
    reading = [*_reader_words(options), "--out", "my.card"]
    return shlex.join(["colgame", "pilot", "open", *words, *reading])


def _reader_words(options: dict[str, str]) -> list[str]:
    words: list[str] = [one for one in ("--header", "--no-header") if one in options]
    for name in ReaderOptions.__annotations__:
        word = spelled("shell", name)
        if word in options and name not in ("header", "party_column"):
            words += [word, options[word].split(",")[0] if name == "scale" else options[word]]
    return words


def _parsed(command: str) -> tuple[list[str], dict[str, str]]:
    """A plan's files, and the word that follows each of its flags."""
    try:
        words = shlex.split(command)[2:]
    except ValueError:  # a stored plan may hold anything here
        return [_YOUR_FILE], {}
    files = list(takewhile(lambda word: not word.startswith("--"), words))
    return files, dict(pairwise([*words[len(files) :], ""]))
