"""What ``recommend``, ``export``, ``refresh`` and ``review`` say."""

from typing import TYPE_CHECKING

from colgame.pilot.results import ExportedModel, Recommendations, RefreshedSite, Review
from colgame.pilot.reviewing import CLEAR_LIFT, CONTROL, PARTNER, Arms
from colgame.report.blocks import Block, Bullets, Grid, Lead, Paragraph
from colgame.report.pilot.words import contributions, gain_text, spending
from colgame.report.words.notes import assumptions, paragraph

if TYPE_CHECKING:
    from colgame.pilot.training import SiteModel

_SHOWN_ROWS = 5


def recommended(result: Recommendations) -> list[Block]:
    lists, where = result.lists, "" if result.out is None else f", in {result.out}"
    rows = [[u, str(r), i, f"{s:.3g}", *arm] for u, r, i, s, *arm in lists.head(_SHOWN_ROWS).rows()]
    arms = f" Customers in the arm '{CONTROL}' get lists from your data alone. Serve both arms."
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
        "It holds no customer, but is made from raw data without noise. Keep it in your house.",
    ]
    return [
        Lead(f"Wrote a model of {len(result.served.items):,} items to {result.out}."),
        Paragraph(_basis(result.model)),
        Bullets("To serve it", uses),
    ]


def _basis(model: "SiteModel") -> str:
    used = " and ".join(name for name, is_used in model.used.items() if is_used)
    basis = f"your data and the releases of {used}" if used else "your data alone"
    excluded = f" Items that you excluded: {model.excluded:,}." * bool(model.excluded)
    return f"The lists come from {basis}, and leave out what a user already has.{excluded}"


def refreshed(result: RefreshedSite) -> list[Block]:
    until = f", up to {result.until}" * bool(result.until)
    rows = "the latest tenth of your log" if result.until else "held-out rows"
    return [
        Lead(
            f"The site now has {result.rows:,} rows of {result.users:,} users{until}. New rows: "
            f"{result.new_rows:,}. Users erased: {result.erased_users:,}. Nothing was spent."
        ),
        *paragraph(f"Measured again on {rows}, after each release:" * bool(result.partners)),
        *contributions(result.partners, result.budget.protect),
        Paragraph(spending(result.budget)),
        *assumptions(result.findings, "How your data was read"),
    ]


def reviewed(result: Review) -> list[Block]:
    gain, whole = result.gain, result.whole
    lead = "Too early to tell: no list without partners has had a hit yet."
    if gain and gain.low == gain.high == 0:
        lead = "No gain: your lists scored the same with and without partners."
    elif gain:
        verdict = "A gain" if gain.low > 0 else "A loss" if gain.high < 0 else "Within noise"
        lead = (
            f"{verdict}: partners changed the NDCG@10 of your lists by {gain_text(gain, 'user')}."
        )
    claimed = "; ".join(f"{one.partner} {gain_text(one.gain, 'user')}" for one in result.claimed)
    periods = [(one.made, one) for one in result.periods]
    rows = [
        [name, f"{p.customers:,}", f"{p.alone:.3f}", f"{p.together:.3f}", gain_text(p.gain, "user")]
        for name, p in periods + [("all", whole)] * (len(periods) > 1)
    ]
    return [
        Lead(lead),
        *paragraph(claimed and f"Claimed when the releases came: {claimed}."),
        Grid(["lists as of", "buyers since", "alone", "with partners", "gain"], rows),
        Paragraph(_arms(result.arms)),
        Paragraph("The intervals are at 95%. Nothing of this has left your site."),
    ]


def _arms(arms: Arms | None) -> str:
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
        f"control arm. That is {lift}. A clear answer on a difference of {CLEAR_LIFT:.0%} takes "
        f"about {arms.needed:,} customers in two equal arms, for as long."
    )
