"""What is spent, and that nothing makes the ledger count less."""

import errno
import json
import os
import shlex
import shutil
import signal
import stat
import subprocess
import sys
import zlib
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import polars as pl
import pytest

from colgame import ColgameError
from colgame.pilot.card import read_card
from colgame.pilot.part import sums_of
from colgame.pilot.site import Site
from colgame.privacy.accounting import gaussian_epsilon
from colgame.privacy.budget import precision_at
from tests.pilot.shops import Shop, copied, opened

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and file modes")


def epsilon_of(*precisions):
    return pytest.approx(gaussian_epsilon(sum(precisions) ** -0.5, 1e-6))


def test_a_later_step_pays_only_the_difference(sent):
    ash, birch = sent
    birch.send(ash, 10, "second")
    assert birch.status().epsilon == 10
    steps = [sums_of(ash.part(birch, ending)).precision for ending in ("release", "second")]
    assert precision_at(0.8) + sum(steps) == pytest.approx(precision_at(10))


def test_repeating_a_command_gives_the_same_bytes_for_nothing(sent, logs, catalogue):
    ash, birch = sent
    card, before = ash.card.read_bytes(), ash.snapshot()
    ash.open(logs[0].reverse(), catalogue=catalogue)
    ash.send(birch, 3, "again")
    ash.send(birch, 7, "never", dry_run=True)
    assert (ash.card.read_bytes(), ash.snapshot()) == (card, before)
    assert ash.file("again").read_bytes() == ash.file("release").read_bytes()
    assert not ash.file("never").exists()


@pytest.mark.slow
def test_partners_and_changed_data_add_up_to_the_cap(sent, logs, catalogue):
    ash, birch = sent
    cedar, card = opened(ash.home, "cedar", logs[0], catalogue=catalogue), precision_at(0.8)
    ash.send(cedar, 8, "other", fresh=True)
    assert ash.status().epsilon == epsilon_of(precision_at(3), precision_at(8), -card)
    assert ash.open(logs[0][1:], catalogue=catalogue).card.edition == 2
    assert ash.status().epsilon == epsilon_of(precision_at(3), precision_at(8))
    before, reach = ash.snapshot(), ash.status().ledger.reach(read_card(birch.card).key, fresh=True)
    with pytest.raises(ColgameError, match=f"past its cap of 10.*at most {reach:g}"):
        ash.send(birch, reach + 0.02, "more", fresh=True)
    assert ash.snapshot() == before
    assert not ash.file("more").exists()
    ash.send(birch, reach, "more", fresh=True)
    assert 9.99 < ash.status().epsilon <= 10
    with pytest.raises(ColgameError, match="past its cap"):
        ash.open(logs[0][2:], catalogue=catalogue)
    with pytest.raises(ColgameError, match="fixed for good"):
        ash.open(logs[0], max_epsilon=20)


def test_batches_of_ratings_cost_one_epsilon_and_each_partner_its_own(raters, halves):
    ash, birch = raters
    ash.send(birch, 5, share=0.25)
    ash.send(birch, 5, "second")
    assert ash.status().epsilon == 5
    with pytest.raises(ColgameError, match="The share is a total"):
        ash.send(birch, 6, "third", share=0.5)
    ash.send(opened(ash.home, "cedar", halves[1], protect="value"), 3, "other")
    assert ash.status().epsilon == pytest.approx(5 + 3 - 0.8)


def test_ratings_that_changed_are_paid_for_again(raters, halves):
    ash, birch = raters
    ash.send(birch, 5)
    before = ash.open(halves[0][1:], protect="value").total.epsilon
    assert "earlier-data" in [one.code for one in ash.send(birch, 8, "second").findings]
    assert birch.part(ash, "second").responses.epsilon == pytest.approx(8 - before, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("protect", ["user", "value"])
def test_an_erased_customer_leaves_the_disk(halves, tmp_path, protect):
    rows = halves[0].with_columns(user="person-" + pl.col("user"))
    gone, options = rows["user"][0], {"protect": protect, "catalogue": rows["item"].unique()}
    ash, birch = (opened(tmp_path, name, rows, **options) for name in ("ash", "birch"))
    release = ash.send(birch, 3).step.content
    Site(ash.site).keep(zlib.compress(f"{gone}, of an opening that was killed".encode()))
    ash.open(rows.filter(pl.col("user") != gone), **options)
    kept = (json.loads(path.read_text())["content"] for path in ash.site.glob("kept-*"))
    assert not any(gone.encode() in zlib.decompress(b64decode(one)) for one in kept)
    assert Site(ash.site).has_kept(release) == (protect == "user")
    assert ash.send(birch, 8, "second").step.number == 2


def at_each_write(patch, action):
    """``action`` runs halfway through each write, and before and after each rename."""
    write, replace = Path.write_bytes, Path.replace

    def writing(path, data):
        write(path, data[: len(data) // 2])
        action()
        return write(path, data)

    def replacing(path, target):
        action()
        replace(path, target)
        action()

    patch.setattr(Path, "write_bytes", writing)
    patch.setattr(Path, "replace", replacing)


def check_cut_short(ash, birch):
    """Any trace of the step to epsilon 6 outside the site is paid for, and it can be finished."""
    traces = [path.read_bytes() for path in birch.home.glob(".colgame-*")]
    traces += [path.read_bytes() for path in birch.home.glob("birch.second")]
    spent = birch.status().epsilon
    assert spent == 6 if traces else spent in (3, 6)
    birch.send(ash, 6, "second")
    assert all(birch.file("second").read_bytes().startswith(trace) for trace in traces)
    assert (birch.status().epsilon, len(birch.status().ledger.sent)) == (6, 2)
    return spent


@pytest.mark.slow
def test_a_send_may_die_at_any_write(sent, tmp_path_factory):
    (ash, birch), remains = sent, []
    with pytest.MonkeyPatch.context() as patch:
        at_each_write(patch, lambda: remains.append(copied(sent, tmp_path_factory.mktemp("dead"))))
        birch.send(ash, 6, "second")
    assert {check_cut_short(*shops) for shops in remains} == {3, 6}


@pytest.mark.slow
def test_the_disk_may_fill_at_any_write(sent, tmp_path_factory):
    outcomes = set()
    for room in count():
        (ash, birch), writes = copied(sent, tmp_path_factory.mktemp("full")), count()

        def fail(writes=writes, room=room):
            if next(writes) >= room:
                raise OSError(errno.ENOSPC, "No space left on device")

        with pytest.MonkeyPatch.context() as patch:
            at_each_write(patch, fail)
            try:
                birch.send(ash, 6, "second")
                break
            except ColgameError as error:
                message = str(error)
        assert "No space left" in message
        outcomes.add(check_cut_short(ash, birch))
    assert outcomes == {3, 6}


@pytest.mark.slow
def test_an_opening_may_die_at_any_write(logs, tmp_path, tmp_path_factory):
    ash, remains = Shop(tmp_path, "ash"), []
    with pytest.MonkeyPatch.context() as patch:
        at_each_write(patch, lambda: remains.extend(copied([ash], tmp_path_factory.mktemp("dead"))))
        ash.open(logs[0][:300])
    for shop in remains:
        traces = [path.read_bytes() for path in shop.home.iterdir() if path.is_file()]
        assert shop.open(logs[0][:300]).total.epsilon == 0.8
        assert all(shop.card.read_bytes().startswith(trace) for trace in traces)


@posix
@pytest.mark.slow
def test_after_a_real_kill_status_tells_how_to_finish(sent, cli):
    ash, birch = sent
    code = (
        "import os, sys, colgame, colgame.pilot.sending as sending\n"
        "sending.write_atomically = lambda *_: os.kill(os.getpid(), 9)\n"
        "colgame.pilot_send(site=sys.argv[1], partner=sys.argv[2], epsilon=6, out=sys.argv[3])"
    )
    command = [sys.executable, "-c", code, birch.site, ash.card, birch.file("second")]
    assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
    status = cli.json("pilot", "status", "--site", birch.site)
    assert (status["epsilon"], status["releases"][-1]["written"]) == (6, False)
    assert cli.json(*shlex.split(status["next"])[1:])["repeated"]
    assert ash.part(birch, "second").epsilon == 6


def test_commands_at_once_take_turns(sent, logs, catalogue):
    ash, birch = sent
    cedar = opened(ash.home, "cedar", logs[0], catalogue=catalogue)

    def attempt(partner, ending):
        with suppress(ColgameError):
            birch.send(partner, 9, ending, fresh=True)
            return birch.file(ending).read_bytes()

    with ThreadPoolExecutor(4) as pool:
        files = list(pool.map(attempt, [ash, cedar] * 2, "abcd"))
    # The cap has room for one partner, whose two commands write the same file.
    assert files[:2] == files[2:]
    assert files.count(None) == 2
    assert len(birch.status().ledger.sent) == 2


@posix
def test_only_the_owner_can_read_a_site(logs, tmp_path):
    mask = os.umask(0)
    try:
        ash, birch = (opened(tmp_path, name, logs[1][:20_000]) for name in ("ash", "birch"))
        ash.send(birch, 8)
    finally:
        os.umask(mask)
    assert stat.S_IMODE(ash.site.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in ash.site.iterdir()} == {0o600}


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("{")])
@pytest.mark.parametrize("name", ["ledger.json", "key.json"])
def test_a_damaged_site_never_starts_again_from_nothing(sent, logs, name, damage):
    ash, birch = sent
    damage(ash.site / name)
    for command in (ash.status, lambda: ash.open(logs[0]), lambda: ash.send(birch, 5)):
        with pytest.raises(ColgameError, match=f"{name}.*Restore"):
            command()


@pytest.mark.slow
def test_the_partner_notices_a_site_that_was_restored_from_an_old_copy(answered):
    ash, birch = answered
    shutil.copytree(birch.site, backup := birch.home / "backup")
    birch.send(ash, 4, "second")
    ash.receive(birch, "second")
    shutil.copytree(backup, birch.site, dirs_exist_ok=True)
    birch.send(ash, 4, "second")
    with pytest.raises(ColgameError, match="restored from an old copy"):
        ash.receive(birch, "second")
