"""Sites for tests, each a folder with its card beside it."""

import json
import shutil
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

import colgame
from colgame.pilot.card import read_card
from colgame.pilot.envelope import ReleaseFile, unsealed
from colgame.pilot.packing import unpacked
from colgame.pilot.part import StepContent
from colgame.pilot.site import Site


def table_of(data):
    columns = {"user": data.user_ids.gather(data.users), "item": data.item_ids.gather(data.items)}
    if data.feedback == "ratings":
        columns["rating"] = data.values
    return pl.DataFrame(columns)


def shop_log(name, users, seed):
    """Each customer buys three items from one of 70 shelves of five, and one bestseller."""
    rng = np.random.default_rng(seed)
    shelves = rng.integers(70, size=(users, 1))
    own = 5 * shelves + rng.random((users, 5)).argsort()[:, :3]
    items = np.hstack([own, np.minimum(rng.geometric(0.03, (users, 1)), 349)])
    customers = [f"{name}-customer-{number}" for number in range(users)]
    return pl.DataFrame(
        {"user": np.repeat(customers, 4), "item": [f"sku-{item}" for item in items.ravel()]}
    )


def dated_log(name, users, seed):
    """The same over a year: each customer comes four times, on any days."""
    log, rng = shop_log(name, users, seed), np.random.default_rng(seed)
    days = np.datetime64("2021-01-01") + rng.integers(365, size=len(log)).astype("m8[D]")
    return log.with_columns(time=days)


def before(log, day):
    return log.filter(pl.col("time") < date.fromisoformat(day))


def with_items_shuffled(table):
    ids = table["item"].unique().sort()
    return table.with_columns(pl.col("item").replace(ids, ids.shuffle(seed=1)))


@dataclass(frozen=True)
class Shop:
    home: Path
    name: str

    @property
    def site(self):
        return self.home / self.name

    @property
    def card(self):
        return self.file("card")

    def file(self, ending):
        return self.home / f"{self.name}.{ending}"

    def open(self, data, **options):
        usual = {"name": self.name, "max_epsilon": 10, "site": self.site, "out": self.card}
        return colgame.pilot_open(data, **usual | options)

    def send(self, to, epsilon, ending="release", **options):
        out = self.file(ending)
        return colgame.pilot_send(
            site=self.site, partner=to.card, epsilon=epsilon, out=out, **options
        )

    def receive(self, sender, ending="release", **options):
        return colgame.pilot_receive(
            sender.file(ending), site=self.site, partner=sender.card, **options
        )

    def share(self, sender, ending="release", **options):
        return self.receive(sender, ending, share_gains=True, out=self.file("gains"), **options)

    def offer(self, to, ending="offer", **options):
        out = self.file(ending)
        return colgame.pilot_offer(site=self.site, partner=to.card, out=out, **options)

    def agree(self, other, ending="gains"):
        return colgame.pilot_agree(
            other.file(ending), site=self.site, partner=other.card, out=self.file("terms")
        )

    def sign(self):
        terms = self.file("terms") / "terms.json"
        return colgame.pilot_sign(terms, site=self.site, out=self.file("signature"))

    def refresh(self, data, **options):
        return colgame.pilot_refresh(data, site=self.site, **options)

    def recommend(self, **options):
        return colgame.pilot_recommend(site=self.site, **options)

    def export(self, **options):
        return colgame.pilot_export(site=self.site, out=self.file("model"), **options)

    def review(self):
        return colgame.pilot_review(site=self.site)

    def status(self):
        return colgame.pilot_status(site=self.site)

    def content(self, sender, ending="release", kind=ReleaseFile):
        """All that this site can read in a file of ``sender``."""
        site, card = Site(self.site), read_card(sender.card)
        own = site.ledger.addresses
        return unsealed(sender.file(ending), kind, site.secret, own=own, partner=card)[1]

    def part(self, sender, ending="release"):
        return unpacked(self.content(sender, ending), StepContent)

    def snapshot(self):
        return {path.name: path.read_bytes() for path in self.site.iterdir()}


def opened(home, folder, data, **options):
    shop = Shop(home, folder)
    shop.open(data, **options)
    return shop


def said(result):
    return " ".join(str(result).split())


def codes(result):
    return {one.code for one in result.findings}


def copied(shops, home):
    shutil.copytree(shops[0].home, home, dirs_exist_ok=True)
    for ledger in home.glob("*/ledger.json"):  # it knows where each file was written
        old, new = (json.dumps(str(one))[1:-1] for one in (shops[0].home, home))
        ledger.write_text(ledger.read_text().replace(old, new))
    return [Shop(home, shop.name) for shop in shops]
