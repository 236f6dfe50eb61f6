"""Each bad file or flag gets one message, and changes nothing."""

import json
import os
import pickle
import zlib
from base64 import b64encode
from dataclasses import replace
from functools import partial

import polars as pl
import pytest

from colgame import ColgameError
from colgame.pilot.card import file_text, read_card
from colgame.pilot.envelope import GainsFile, ReleaseFile, address_of, sealed_text
from colgame.pilot.names import look_alike
from colgame.pilot.packing import packed, unpacked
from colgame.pilot.site import Site
from colgame.pilot.statements import Statement
from tests.pilot.shops import Shop, codes, opened


@pytest.fixture
def refusal(cli):
    def refused(shop, verb, *words, partner):
        before, out = shop.snapshot(), shop.file("refused")
        places = "--site", shop.site, "--partner", partner.card, "--out", out
        message = cli.error("pilot", verb, *words, *places)
        assert shop.snapshot() == before
        assert not out.exists()
        assert len(message.splitlines()) == 1
        return message

    return refused


def edited(**changes):
    return lambda text: json.dumps(json.loads(text) | changes)


def flipped(text):
    place = len(text) - 50
    return text[:place] + "ab"[text[place] == "a"] + text[place + 1 :]


DAMAGES = {
    "truncated": (lambda text: text[: len(text) // 2], "not a valid pilot-"),
    "empty": (lambda _: "", "the file is empty"),
    "altered": (flipped, "altered"),
    "newer": (edited(format=3), "Upgrade colgame"),
    "another kind": (edited(kind="curves"), "Pass a pilot-"),
    "no object": (lambda _: "[1]", "Pass a pilot-"),
}


@pytest.mark.parametrize("ending", ["card", "release", "gains"])
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_file(answered, refusal, ending, damage):
    (ash, birch), (change, expected) = answered, DAMAGES[damage]
    path = birch.file(ending)
    path.write_text(change(path.read_text()))
    words = {"card": ("send", "--epsilon", 5), "release": ("receive", path)}
    assert expected in refusal(ash, *words.get(ending, ("agree", path)), partner=birch)


def test_mail_may_change_line_ends_and_add_a_byte_order_mark(sent):
    ash, birch = sent
    before = ash.content(birch)
    for path in (birch.card, birch.file("release")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert ash.content(birch) == before


@pytest.mark.slow
def test_an_oversized_file(sent, refusal):
    ash, birch = sent
    os.truncate(birch.file("release"), 2**28 + 1)
    assert "larger than 256 MB" in refusal(ash, "receive", birch.file("release"), partner=birch)


@pytest.mark.slow
def test_a_replay_counts_once(answered, refusal):
    ash, birch = answered
    before = ash.file("gains").read_bytes(), ash.snapshot()
    again = ash.share(birch)
    assert (again.out.read_bytes(), ash.snapshot()) == before
    assert [one.code for one in again.findings] == ["replayed"]
    birch.send(ash, 4, "second")
    ash.receive(birch, "second")
    assert "a replay" in refusal(ash, "receive", birch.file("release"), partner=birch)


def test_steps_out_of_order(sent, refusal):
    ash, birch = sent
    birch.send(ash, 5, "second")
    assert "step 1 comes first" in refusal(ash, "receive", birch.file("second"), partner=birch)


def test_gains_that_are_out_of_date(answered, refusal):
    ash, birch = answered
    birch.send(ash, 5, "second")
    assert "out of date" in refusal(birch, "agree", ash.file("gains"), partner=ash)


def test_wrong_addresses(sent, refusal, logs):
    ash, birch = sent
    cedar, release = opened(ash.home, "cedar", logs[0]), birch.file("release")
    assert "addressed to ash" in refusal(cedar, "receive", release, partner=birch)
    assert "comes from birch" in refusal(ash, "receive", release, partner=cedar)
    assert "this site wrote that" in refusal(ash, "receive", ash.file("release"), partner=birch)
    assert "own card" in refusal(ash, "send", "--epsilon", 5, partner=ash)
    address = {"name": "cedar", "key": read_card(cedar.card).key}
    address["card"] = read_card(cedar.card).digest
    release.write_text(edited(recipient=address)(release.read_text()))
    assert "seal is broken" in refusal(cedar, "receive", release, partner=birch)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Birch", "b\u0456rch", "B1rch.", "bir ch ", "b\u0131rch"])
def test_a_changed_key_under_the_same_name_or_a_lookalike(sent, refusal, logs, name):
    ash, _ = sent
    other = opened(ash.home, "other", logs[0], name=name)
    assert "the key has changed" in refusal(ash, "send", "--epsilon", 5, partner=other)


def test_a_name_with_hidden_characters(sent, refusal, logs):
    other = opened(sent[0].home, "other", logs[0], name="b\u202ehcri")
    assert "hidden characters" in refusal(sent[0], "send", "--epsilon", 5, partner=other)


def test_names_that_only_look_alike_are_told_from_different_ones():
    alike = [("ACE", "\u0410\u0421\u0415"), ("Modern", "Modem"), ("Café", "cafe\u3164")]
    different = [("Birch", "Larch"), ("Birch", "Лента"), ("东京店", "北京店"), ("Ash", "Ash 2")]
    assert all(look_alike(*pair) for pair in alike)
    assert not any(look_alike(*pair) for pair in different)


@pytest.mark.parametrize("version", [1, 2])
def test_a_recipient_cannot_forge_its_partners_gains(answered, refusal, version):
    ash, birch = answered
    told = unpacked(ash.content(birch, "gains", GainsFile), Statement)
    secret, own = Site(ash.site).secret, address_of(read_card(ash.card))
    envelope = GainsFile(format=version, sender=told.address, recipient=own)
    message = envelope.heading() + packed(told if version == 2 else told.answer)
    message += bytes.fromhex(secret.sign(message)) * (version == 2)
    sealed = b64encode(secret.seal(message, told.address.key)).decode()
    birch.file("forged").write_text(file_text(replace(envelope, sealed=sealed)))
    assert "has not signed" in refusal(ash, "agree", birch.file("forged"), partner=birch)


def test_a_mistyped_site_replaces_no_card(sent, logs):
    ash, _ = sent
    card = ash.card.read_bytes()
    with pytest.raises(ColgameError, match="is the card of ash"):
        ash.open(logs[0], site=ash.home / "ahs")
    assert ash.card.read_bytes() == card
    assert not (ash.home / "ahs").exists()


def test_no_file_replaces_another_partners(answered, logs, catalogue):
    ash, birch = answered
    cedar = opened(ash.home, "cedar", logs[0], catalogue=catalogue)
    cedar.send(ash, 3)
    ash.offer(birch, pay=1)
    before = ash.snapshot()
    for write in (ash.share, partial(ash.send, epsilon=3), partial(ash.offer, pay=1, epsilon=3)):
        with pytest.raises(ColgameError, match="holds a file from ash for birch"):
            write(cedar)
    assert ash.snapshot() == before
    assert "new-contact" in codes(ash.send(cedar, 3, "other"))
    commands = [one.command for one in ash.status().next]
    assert [" ash-for-cedar.offer" in one for one in commands].count(True) == 1


@pytest.mark.parametrize(
    ("users", "items"),
    [([0] * 500, range(500)), (range(500), [0] * 500), ([*range(250)] * 2, range(500))],
    ids=["one user", "one item", "no item twice"],
)
def test_a_log_on_which_nothing_can_be_measured_opens_no_site(tmp_path, users, items):
    with pytest.raises(ColgameError, match="too little data"):
        Shop(tmp_path, "ash").open(pl.DataFrame({"user": users, "item": items}))
    assert not list(tmp_path.iterdir())


def test_sites_that_do_not_fit(raters, refusal, halves):
    ash, _ = raters
    others = {
        "rates from 2 to 10": (halves[1].with_columns(pl.col("rating") * 2), {"protect": "value"}),
        "same --protect": (halves[1], {}),
    }
    for number, (expected, (data, options)) in enumerate(others.items()):
        other = opened(ash.home, f"other{number}", data, **options)
        assert expected in refusal(ash, "send", "--epsilon", 5, partner=other)


def resealed(sender, recipient, kind, content, version=2):
    cards = [address_of(read_card(shop.card)) for shop in (sender, recipient)]
    envelope = kind(format=version, sender=cards[0], recipient=cards[1])
    text = sealed_text(envelope, content, Site(sender.site).secret)
    sender.file("faulty").write_text(text)
    return sender.file("faulty")


def with_sums(**changes):
    return lambda part: packed(replace(part, sums=replace(part.sums, **changes)))


FAULTS = {
    "pickled": lambda part: zlib.compress(pickle.dumps(part)),
    "past the cap": lambda part: packed(replace(part, epsilon=50.0)),
    "no sums": lambda part: packed(replace(part, sums=None)),
    "too few IDs": lambda part: packed(replace(part, item_ids=part.item_ids[:5])),
    "short": with_sums(pairs=b"1234"),
    "no noise": with_sums(multiplier=0.0),
    "not a number": with_sums(multiplier=float("nan")),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_release_under_a_good_seal(sent, refusal, fault):
    ash, birch = sent
    path = resealed(birch, ash, ReleaseFile, FAULTS[fault](ash.part(birch)))
    assert "Its seal is intact" in refusal(ash, "receive", path, partner=birch)


def test_a_release_that_inflates_too_far(sent, refusal, monkeypatch):
    ash, birch = sent
    monkeypatch.setattr("colgame.pilot.packing.MOST_BYTES", 2**21)
    path = resealed(birch, ash, ReleaseFile, zlib.compress(bytes(2**22)))
    assert "at most 2 MB" in refusal(ash, "receive", path, partner=birch)


def test_gains_for_a_release_that_was_never_sent(answered, refusal):
    ash, birch = answered
    told = unpacked(ash.content(birch, "gains", GainsFile), Statement)
    told = replace(told, answer=replace(told.answer, release="0" * 64))
    path = resealed(birch, ash, GainsFile, packed(told))
    assert "one that this site sent" in refusal(ash, "agree", path, partner=birch)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (("--epsilon", 2), "adds nothing"),
        (("--epsilon", 11), "past its cap"),
        (("--epsilon", "nan"), "--epsilon"),
        (("--epsilon", 5, "--share", 0.5), "protects whole users"),
    ],
)
def test_amounts_that_cannot_be_sent(sent, refusal, words, expected):
    assert expected in refusal(sent[0], "send", *words, partner=sent[1])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"name": ""}, "--name"),
        ({"max_epsilon": 0}, "--max-epsilon"),
        ({"protect": "value"}, "no value to protect"),
        ({"card_epsilon": 6}, "--card-epsilon"),
        ({"catalogue": ["x1", "x2"]}, "none of the items"),
    ],
)
def test_a_site_that_cannot_be_opened_is_not_made(logs, tmp_path, options, expected):
    with pytest.raises(ColgameError, match=expected):
        Shop(tmp_path, "ash").open(logs[0], **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("flag", ["--catalogue", "--item-map"])
def test_no_card_replaces_an_input(cli, tmp_path, flag):
    (kept := tmp_path / "items.csv").write_text("a,b\nc,d\n")
    site = "--site", tmp_path / "site", "--name", "Ash", "--max-epsilon", 5
    words = "log.csv", *site, flag, kept, "--out", kept, "--force"
    assert "also an input" in cli.error("pilot", "open", *words)


def test_no_output_replaces_a_part_of_the_site(sent, cli):
    ash, birch = sent
    words = "pilot", "send", "--site", ash.site, "--partner", birch.card, "--epsilon", 3
    assert "belongs to the site" in cli.error(*words, "--out", ash.site / "ledger.json", "--force")
    assert "--force" in cli.error(*words, "--out", ash.card)


@pytest.mark.parametrize(
    "command",
    [
        "pilot open log --site s --name n --max-epsilon 5 --out o",
        "pilot send --site s --partner c --epsilon 3 --out o",
        "pilot receive r --site s --partner c --out o",
        "pilot offer --site s --partner c --pay 1 --out o",
        "pilot sign t --site s --out o",
        "pilot verify t s",
        "pilot agree g --site s --partner c --out o",
        "pilot recommend --site s --out o",
        "pilot export --site s --out o",
        "pilot refresh log --site s",
        "pilot review --site s",
        "pilot forget --site s --partner c",
        "pilot status --site s",
        "plan log --partner c",
    ],
)
def test_a_missing_extra_is_one_line(cli, monkeypatch, tmp_path, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("colgame.common.extras.find_spec", lambda _: None)
    [line] = cli.error(*command.split()).splitlines()
    assert line.endswith('pip install ".[pilot]"')
