"""``colgame.pilot_open`` and the other steps of a pilot between two real sites.

The functions' examples go on from here, where a small shop and a large one swap first steps:

>>> from colgame.data.synthetic import synthetic_events
>>> log = synthetic_events(users=12_000, items=150, events=70_000)
>>> for name, is_own in (("ash", log.users % 12 == 0), ("birch", log.users % 12 > 0)):
...     _ = pilot_open(log.subset(is_own), site=name, name=name, max_epsilon=10, out=f"{name}.card")
>>> for own, other in (("ash", "birch"), ("birch", "ash")):
...     _ = pilot_send(site=own, partner=f"{other}.card", epsilon=5, out=f"{own}.release")
...     _ = pilot_receive(f"{own}.release", site=other, partner=f"{own}.card", out=f"{other}.gains")
"""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from colgame.api.keywords import typed_options
from colgame.api.pilot_options import (
    DeclaredOptions,
    OpenOptions,
    blank_ledger,
    declared_weights,
    number_between,
)
from colgame.common.errors import ColgameError
from colgame.common.extras import require_extra
from colgame.common.files import PathLike, check_output, write_atomically
from colgame.common.findings import Finding
from colgame.common.folders import check_folder, write_folder
from colgame.common.options import pick, whole_number
from colgame.data.item_map import read_item_map
from colgame.data.options import ReaderOptions
from colgame.data.read_ratings import read_ratings
from colgame.data.reading.feedback import as_events
from colgame.evaluation.metrics import LONGEST_LIST
from colgame.pilot.card import Card, file_text, read_card
from colgame.pilot.catalogue import read_catalogue, take_stock
from colgame.pilot.envelope import GainsFile, ReleaseFile
from colgame.pilot.gains import Assessment
from colgame.pilot.next_steps import next_steps
from colgame.pilot.opening import (
    Opening,
    check_size,
    default_card_epsilon,
    open_site,
    public_scale,
)
from colgame.pilot.results import (
    AgreedTerms,
    OpenedSite,
    ReceivedStep,
    Recommendations,
    SentStep,
    SiteStatus,
)
from colgame.pilot.sending import send
from colgame.pilot.site import check_apart, entered, entered_or_made

_AS_EVENTS = Finding(
    "ratings-as-events",
    "whole users are protected, so each rating counts as an event, whatever its value. Add "
    "--min-rating 4 to count only good ones, or --protect value to share the ratings themselves.",
    "warning",
)


@typed_options
def pilot_open(
    data: Any,
    *,
    site: PathLike,
    name: str,
    max_epsilon: float,
    out: PathLike,
    force: bool = False,
    **options: Unpack[OpenOptions],
) -> OpenedSite:
    """Copy your data into a private folder, and write the card that your partner gets.

    On the same data it writes the same card again. On changed data it spends on a new one.

    Args:
        data: Whatever ``read_ratings`` takes.
        site: The folder, which holds your key and the ledger of all that is spent.
        name: What your partner knows you by.
        max_epsilon: The most that may ever be spent on your people, over all partners.
        out: The card's file.
        force: Replace ``out`` even if colgame did not write it.

    >>> log = [user // 3 for user in range(300)], [item % 7 for item in range(300)]
    >>> pilot_open(log, site="cedar", name="Cedar", max_epsilon=10, out="cedar.card").card.epsilon
    0.8
    """
    wanted = blank_ledger(name, options.get("protect", "user"), max_epsilon)
    cap = wanted.max_epsilon
    epsilon = options.get("card_epsilon", default_card_epsilon(cap))
    epsilon = number_between("--card-epsilon", epsilon, 0.001, cap / 2)
    check_output(site, folder=True, flag="--site")
    inputs = data, options.get("catalogue"), options.get("item_map")
    target = _output(out, site, Card.kind, force, *inputs)
    ratings, encoding = read_ratings(data, **pick(options, ReaderOptions)), options.get("encoding")
    findings, scale = [one.about(ratings.name) for one in ratings.findings], None
    if wanted.protect == "user" and ratings.feedback == "ratings":
        ratings, findings = as_events(ratings), [_AS_EVENTS, *findings]
    check_size(ratings)
    if wanted.protect == "value":
        scale = public_scale(ratings, is_declared="scale" in options)
    catalogue, item_map = options.get("catalogue"), options.get("item_map")
    stock = take_stock(
        ratings,
        None if catalogue is None else read_catalogue(catalogue, encoding),
        None if item_map is None else read_item_map(item_map, encoding=encoding),
    )
    with entered_or_made(site, wanted) as place:
        opening = Opening(stock, scale, epsilon)
        return open_site(place, wanted, opening, target, [*findings, *stock.findings])


def pilot_send(
    *,
    site: PathLike,
    partner: PathLike,
    epsilon: float,
    out: PathLike,
    share: float = 1.0,
    dry_run: bool = False,
    force: bool = False,
) -> SentStep:
    """Write a real release for one partner. The same call again writes the same bytes, for free.

    Args:
        site: Your folder.
        partner: The partner's card.
        epsilon: The total towards this partner, with your card and earlier steps.
        out: The release's file.
        share: For ratings, the total share of your users to send.
        dry_run: Only say what would leave. Nothing is spent or written.
        force: Replace ``out`` even if colgame did not write it.

    >>> sent = pilot_send(site="ash", partner="birch.card", epsilon=8, out="more", dry_run=True)
    >>> sent.step.number, sent.total.epsilon
    (2, 8.0)
    """
    epsilon = number_between("--epsilon", epsilon, 0.001, 1e9)
    share = number_between("--share", share, 0.001, 1)
    target = _output(out, site, ReleaseFile.kind, force, partner)
    card = read_card(partner)
    with entered(site) as place:
        if share < 1 and place.ledger.protect == "user":
            raise ColgameError(
                f"--share {share:g} is for sites that share ratings. This one protects whole "
                "users, so leave it out, and start small with a small --epsilon."
            )
        return send(place, card, target, epsilon=epsilon, share=share, dry_run=dry_run)


@typed_options
def pilot_receive(
    release: PathLike,
    *,
    site: PathLike,
    partner: PathLike,
    out: PathLike,
    force: bool = False,
    **options: Unpack[DeclaredOptions],
) -> ReceivedStep:
    """Measure what a release gains on your held-out rows, and write the gains file in return.

    Args:
        release: The partner's file.
        site: Your folder.
        partner: The partner's card.
        out: The gains file: rounded gains, and the weights below that you give.
        force: Replace ``out`` even if colgame did not write it.

    >>> found = pilot_receive("birch.release", site="ash", partner="birch.card", out="ash.gains")
    >>> found.gain.low < found.gain.mean < found.gain.high
    True
    """
    from colgame.pilot.receiving import receive

    weights = declared_weights(options)
    target = _output(out, site, GainsFile.kind, force, release, partner)
    card = read_card(partner)
    with entered(site) as place:
        return receive(place, release, card, target, weights)


def pilot_agree(
    gains: PathLike, *, site: PathLike, partner: PathLike, out: PathLike, force: bool = False
) -> AgreedTerms:
    """Solve the game on both gains files. Your partner gets the same terms and the same hash.

    Args:
        gains: The partner's gains file.
        site: Your folder, which holds your own.
        partner: The partner's card.
        out: A folder for ``terms.json`` and ``terms.html``. Earlier ones are kept, renamed.
        force: Replace those even if colgame did not write them.

    >>> ours = pilot_agree("birch.gains", site="ash", partner="birch.card", out="ash-terms")
    >>> theirs = pilot_agree("ash.gains", site="birch", partner="ash.card", out="birch-terms")
    >>> ours.terms_hash == theirs.terms_hash
    True
    """
    from colgame.pilot.agreeing import agree, record
    from colgame.pilot.terms_folder import FILES, set_aside
    from colgame.report.pilot.terms import page

    require_extra("pilot", "A pilot")
    kinds = ("pilot-terms",)
    folder = check_folder(out, FILES, force=force, inputs=(gains, partner), kinds=kinds)
    card = read_card(partner)
    with entered(site) as place:
        agreed = agree(place, gains, card, folder)
        files = dict(zip(FILES, (file_text(agreed.terms), page(agreed)), strict=True))
        earlier, notes = set_aside(folder, agreed.terms_hash)
        write_folder(folder, {**earlier, **files}, force=force, kinds=kinds)
        return record(place, card, replace(agreed, findings=(*notes, *agreed.findings)))


def pilot_recommend(
    *, site: PathLike, out: PathLike | None = None, top: int = 10, force: bool = False
) -> Recommendations:
    """Train on all your rows and all that you received, and list each user's best new items.

    Args:
        site: Your folder.
        out: A file for the lists: Parquet if its name ends in .parquet, else CSV.
        top: How many items for each user.
        force: Replace ``out`` even if colgame did not write it.

    >>> model = pilot_recommend(site="ash").model
    >>> model.recommend(["u00000"], top=3)["rank"].to_list()
    [1, 2, 3]
    """
    from colgame.pilot.training import site_model, unused_findings

    require_extra("pilot", "A pilot")
    top = whole_number("--top", top, most=LONGEST_LIST)
    target = None if out is None else _output(out, site, "", force)
    with entered(site) as place:
        model = site_model(place)
    lists = model.recommend(top=top)
    if target is not None:
        buffer = io.BytesIO()
        if target.suffix.lower() in (".parquet", ".pq"):
            lists.write_parquet(buffer, metadata={"kind": "colgame-recommendations", "format": "1"})
        else:
            lists.write_csv(buffer)
        write_atomically(target, buffer.getvalue())
    return Recommendations(model, lists, target, unused_findings(model))


def pilot_status(*, site: PathLike) -> SiteStatus:
    """What has been spent, sent and received, and the next command to type.

    Args:
        site: Your folder.

    >>> pilot_status(site="ash").epsilon
    5.0
    """
    require_extra("pilot", "A pilot")
    with entered(site) as place:
        assessments = [place.kept(one.answer, Assessment) for one in place.ledger.received]
        return SiteStatus(place.ledger, assessments, (), next_steps(place))


def _output(out: PathLike, site: PathLike, kind: str, force: bool, *inputs: object) -> Path:
    require_extra("pilot", "A pilot")
    check_apart(Path(out), site)
    return check_output(out, inputs=inputs, force=force, kinds=(kind,))
