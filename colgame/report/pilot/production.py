"""What ``recommend``, ``export``, ``refresh`` and ``review`` say."""

from typing import TYPE_CHECKING

from colgame.pilot.gains import Assessment
from colgame.pilot.lists import CONTROL, PARTNER
from colgame.pilot.results import ExportedModel, Recommendations, RefreshedSite, Review
from colgame.report.blocks import Block, Bullets, Grid, Lead, Paragraph
from colgame.report.pilot.words import (
    amount_sent,
    contributions,
    exact_sum,
    gain_text,
    spending,
    worth_of,
)
from colgame.report.words.notes import assumptions, paragraph

if TYPE_CHECKING:
    from colgame.pilot.results import Arms
    from colgame.pilot.training import SiteModel

_SHOWN_ROWS = 5


def recommended(result: Recommendations) -> list[Block]:
    lists, where = result.lists, "" if result.out is None else f", in {result.out}"
    rows = [[u, str(r), i, f"{s:.3g}", *arm] for u, r, i, s, *arm in lists.head(_SHOWN_ROWS).rows()]
    arms = f" Customers in the arm '{CONTROL}' get lists from your data alone. Serve both arms."
    if not result.model.partners:
        arms = " So both arms get the same kind of lists, and comparing them shows nothing."
    return [
        Lead(f"{lists.height:,} recommendations for {lists['user'].n_unique():,} users{where}."),
        Paragraph(_basis(result.model) + arms * ("arm" in lists.columns)),
        Grid(lists.columns, rows, text_columns=3),
    ]


def exported(result: ExportedModel) -> list[Block]:
    uses = [
        f"In Python: colgame.load_model({str(result.out)!r}).recommend_for(items, top=10), with a "
        "customer's items, oldest first. With none, it gives the bestsellers.",
        f"In a shop system: import {result.out / 'related.csv'}, the items related to each.",
        "It names no customer, but is made from raw data without noise, so give it to nobody.",
    ]
    return [
        Lead(f"Wrote a model of {len(result.served.items):,} items to {result.out}."),
        Paragraph(_basis(result.model)),
        Bullets("To serve it", uses),
    ]


def _basis(model: "SiteModel") -> str:
    used = " and ".join(model.partners)
    basis = f"your data and the releases of {used}" if used else "your data alone"
    excluded = f" Items that you excluded: {model.excluded:,}." * bool(model.excluded)
    return f"The lists come from {basis}, and leave out what a user already has.{excluded}"


def refreshed(result: RefreshedSite) -> list[Block]:
    until = f", up to {result.until}" * bool(result.until)
    rows = "your latest purchases" if result.until else "held-out rows"
    return [
        Lead(
            f"The site now has {result.rows:,} rows of {result.users:,} users{until}. New rows: "
            f"{result.new_rows:,}. Users erased: {result.erased_users:,}. Nothing was spent."
        ),
        *paragraph(f"Measured again on {rows}:" * bool(result.partners)),
        *contributions(result.partners, result.budget.protect),
        Paragraph(spending(result.budget)),
        *assumptions(result.findings, "How your data was read"),
    ]


def reviewed(result: Review) -> list[Block]:
    gain, whole = result.gain, result.whole
    lead = "Too early to tell: no list without partners has had a hit yet."
    if not whole.partners:
        lead = "No gain: no release clearly helped when your lists were made, so none was in them."
    elif gain:
        verdict = "A gain" if gain.low > 0 else "A loss" if gain.high < 0 else "Within noise"
        lead = (
            f"{verdict}: partners changed the NDCG@10 of your lists by {gain_text(gain, 'user')}."
        )
    claimed = "; ".join(_claim(one.partner, one.found) for one in result.claims if one.found)
    periods = [(one.made, one) for one in result.periods]
    rows = [
        [
            *(name, ", ".join(p.partners) or "none helped", f"{p.customers:,}"),
            *(f"{p.alone:.3f}", f"{p.together:.3f}", gain_text(p.gain, "user")),
        ]
        for name, p in periods + [("all", whole)] * (len(periods) > 1)
    ]
    return [
        Lead(lead),
        *paragraph(claimed and f"Claimed when the releases came: {claimed}."),
        *paragraph(_money(result)),
        Grid(
            ["lists as of", "partners", "buyers", "alone", "together", "gain"], rows, text_columns=2
        ),
        *paragraph(_arms(result.arms) * bool(whole.partners)),
        Paragraph("The intervals are at 95%. Nothing of this has left your site."),
    ]


def _claim(partner: str, found: Assessment) -> str:
    gain, fresh = found.exact.gain, f", and {gain_text(found.fresh, 'user')} for recent data"
    return f"{partner} {gain_text(gain, 'user')} at {amount_sent(gain)}" + fresh * bool(found.fresh)


def _money(result: Review) -> str:
    said = [
        f"You signed to pay {one.partner} {exact_sum(one.price, one.currency)}."
        for one in result.claims
        if one.price
    ]
    for weights in (one.found.exact.weights for one in result.claims if one.found):
        if result.whole.partners and result.gain and weights.accuracy_weight:
            worth = worth_of(result.gain, weights.accuracy_weight, weights.currency)
            return " ".join([*said, f"At the value that you gave, this gain is worth {worth}."])
    return " ".join(said)


def _arms(arms: "Arms | None") -> str:
    if arms is None:
        return (
            "This scores lists against what was bought, which favours those that were shown. Only "
            "a control arm shows whether more was bought."
        )
    bought = [
        f"{arms.purchases[arm]:.3f} ({arms.customers[arm]:,} customers)"
        for arm in (PARTNER, CONTROL)
    ]
    lift = gain_text(arms.lift, "user") + ", within noise" * arms.lift.within_noise
    return (
        f"New items bought by a customer: {bought[0]} with partners, and {bought[1]} in the "
        f"control arm. That is {lift}. A clear answer on a difference of {arms.clear_lift:.0%} "
        f"takes about {arms.needed:,} customers in two equal arms, for as long."
    )
