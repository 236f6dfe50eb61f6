"""``refresh``: newer data under the same card. Nothing leaves, so nothing is spent."""

from dataclasses import replace

from colgame.common.errors import ColgameError
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.data.forward import day_of
from colgame.pilot.assessing import contributions
from colgame.pilot.catalogue import Prepared, Reading, plain_ids
from colgame.pilot.lists import is_serving, make_lists
from colgame.pilot.next_steps import in_production
from colgame.pilot.opening import store
from colgame.pilot.part import received_by
from colgame.pilot.results import RefreshedSite, Spending
from colgame.pilot.site import Site
from colgame.pilot.site_data import SiteData, data_of
from colgame.pilot.training import site_model
from colgame.privacy.budget import Cost


def reading_of(site: Site, *, has_map: bool) -> Reading:
    """As at the last opening. A site of an earlier release kept only its catalogue, on its card."""
    if digest := site.ledger.editions[-1].reading:
        return site.kept(digest, Reading)
    data = data_of(site)
    if not has_map and (data.shared_ids != plain_ids(data.item_ids)).any():
        raise ColgameError(f"{flag('item_map')} is missing. Give the one that opened this site.")
    return Reading({}, site.own_card().catalogue)


def refresh(site: Site, prepared: Prepared, reading: Reading, *, force: bool) -> RefreshedSite:
    older, newer, received = data_of(site), prepared.site_data, received_by(site)
    kept = older.pairs().join(newer.pairs(), ["user", "item"], "semi").height
    _check_continues(older, newer, kept, force=force)
    findings = [one for one in prepared.findings if one.code != "catalogue-from-log"]  # no new card
    if received and not is_serving(site) and site.ledger.protect == "user":
        # None were made, so a review looks back on those that would have been.
        make_lists(site, site_model(site, received))
    if not store(site, replace(site.ledger.editions[-1], cost=Cost()), newer, reading):
        findings.append(Finding("unchanged", "this is the data that the site had.", "warning"))
    try:
        partners = contributions(site, received)
    except ColgameError as error:
        partners = []
        findings.append(Finding("unmeasured", "no gain could be measured.", "warning", str(error)))
    return RefreshedSite(
        rows=len(newer.rows),
        new_rows=len(newer.rows) - kept,
        users=len(newer.user_ids),
        erased_users=len({*older.user_ids} - {*newer.user_ids}),
        until=None if newer.rows.times is None else day_of(newer.end - 1),
        partners=partners,
        budget=Spending.of(site.ledger),
        findings=tuple(findings),
        next=in_production(site, "review", "recommend"),
    )


def _check_continues(older: SiteData, newer: SiteData, kept: int, *, force: bool) -> None:
    """Refuse what is most likely the wrong file, since the earlier rows are erased for good."""
    before, after = older.rows.times, newer.rows.times
    if before is not None and after is None:
        raise ColgameError(
            f"The site's data has dates, and this has none. Name them with {flag('time_column')}."
        )
    is_older = before is not None and after is not None and (before >= newer.end).mean() > 0.01
    if not force and (is_older or 2 * kept < len(older.rows)):
        fault = (
            "ends before the site's"
            if is_older
            else f"has {kept:,} of its {len(older.rows):,} rows"
        )
        raise ColgameError(
            f"A refresh replaces all of the site's data, and this {fault}. Give the whole log "
            f"up to now, or add {flag('force', True)} if you mean to drop the rest."
        )
