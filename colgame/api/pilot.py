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
from typing import Any, Unpack, get_args

import msgspec

from colgame.api.options import (
    AgreeOptions,
    DeclaredOptions,
    OpenOptions,
    ReceiveOptions,
    RecommendOptions,
    SendOptions,
    SiteOptions,
)
from colgame.api.public import public
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.extras import require_extra
from colgame.common.files import PathLike, check_output, write_atomically
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.folders import check_folder, write_folder
from colgame.common.options import filled, number_list, pick, whole_number
from colgame.data.item_map import read_item_map
from colgame.data.options import ReaderOptions
from colgame.data.read_catalogue import read_catalogue
from colgame.data.read_ratings import read_ratings
from colgame.data.reading.feedback import as_events
from colgame.evaluation.metrics import LONGEST_LIST
from colgame.pilot.card import MOST_EPSILON, Card, Protection, SiteName, file_text, read_card
from colgame.pilot.catalogue import prepare
from colgame.pilot.envelope import GainsFile, ReleaseFile
from colgame.pilot.gains import Assessment, DeclaredWeights
from colgame.pilot.ledger import Ledger
from colgame.pilot.next_steps import next_steps
from colgame.pilot.opening import check_size, default_card_epsilon, open_site, public_scale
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
from colgame.privacy.aggregates import MOST_ITEMS

_LEAST_CAP = 0.1


@public
def pilot_open(data: Any, **options: Unpack[OpenOptions]) -> OpenedSite:
    """Copy your data into a private folder, and write the card that your partner gets.

    On the same data it writes the same card again. On changed data it spends on a new one.

    Args:
        data: Whatever ``read_ratings`` takes.

    >>> log = [user // 3 for user in range(300)], [item % 7 for item in range(300)]
    >>> pilot_open(log, site="cedar", name="Cedar", max_epsilon=10, out="cedar.card").card.epsilon
    0.8
    """
    site, settings = options["site"], filled(options, OpenOptions)
    wanted = _blank_ledger(options["name"], settings["protect"], options["max_epsilon"])
    cap = wanted.max_epsilon
    epsilon = options.get("card_epsilon", default_card_epsilon(cap))
    epsilon = _number_between("card_epsilon", epsilon, 0.001, cap / 2)
    check_output(site, folder=True, flag=flag("site"))
    inputs = data, options.get("catalogue"), options.get("item_map")
    target = _output(options["out"], site, Card.kind, settings["force"], *inputs)
    ratings, encoding = read_ratings(data, **pick(options, ReaderOptions)), options.get("encoding")
    findings, scale = [one.about(ratings.name) for one in ratings.findings], None
    if wanted.protect == "user" and ratings.feedback == "ratings":
        ratings, findings = as_events(ratings), [_read_as_events(), *findings]
    check_size(ratings)
    if wanted.protect == "value":
        scale = public_scale(ratings, is_declared="scale" in options)
    catalogue, item_map = options.get("catalogue"), options.get("item_map")
    prepared = prepare(
        ratings,
        None if catalogue is None else read_catalogue(catalogue, encoding, most=MOST_ITEMS),
        None if item_map is None else read_item_map(item_map, encoding=encoding),
    )
    with entered_or_made(site, wanted) as place:
        prepared = replace(prepared, findings=(*findings, *prepared.findings))
        return open_site(place, wanted, prepared, target, scale=scale, epsilon=epsilon)


@public
def pilot_send(**options: Unpack[SendOptions]) -> SentStep:
    """Write a real release for one partner. The same call again writes the same bytes, for free.

    >>> sent = pilot_send(site="ash", partner="birch.card", epsilon=8, out="more", dry_run=True)
    >>> sent.step.number, sent.total.epsilon
    (2, 8.0)
    """
    site, partner, settings = options["site"], options["partner"], filled(options, SendOptions)
    epsilon = _number_between("epsilon", options["epsilon"], 0.001, 1e9)
    share = _number_between("share", settings["share"], 0.001, 1)
    target = _output(options["out"], site, ReleaseFile.kind, settings["force"], partner)
    card = read_card(partner)
    with entered(site) as place:
        if share < 1 and place.ledger.protect == "user":
            raise ColgameError(
                f"{flag('share', share)} is for sites that share ratings. This one protects whole "
                f"users, so leave it out, and start small with a small {flag('epsilon')}."
            )
        return send(place, card, target, epsilon=epsilon, share=share, dry_run=settings["dry_run"])


@public
def pilot_receive(release: PathLike, **options: Unpack[ReceiveOptions]) -> ReceivedStep:
    """Measure what a release gains on your held-out rows, and write the gains file in return.

    Args:
        release: The partner's file.

    >>> found = pilot_receive("birch.release", site="ash", partner="birch.card", out="ash.gains")
    >>> found.gain.low < found.gain.mean < found.gain.high
    True
    """
    from colgame.pilot.receiving import receive

    site, partner, settings = options["site"], options["partner"], filled(options, ReceiveOptions)
    weights = _declared_weights(pick(options, DeclaredOptions))
    target = _output(options["out"], site, GainsFile.kind, settings["force"], release, partner)
    card = read_card(partner)
    with entered(site) as place:
        return receive(place, release, card, target, weights)


@public
def pilot_agree(gains: PathLike, **options: Unpack[AgreeOptions]) -> AgreedTerms:
    """Solve the game on both gains files. Your partner gets the same terms and the same hash.

    Args:
        gains: The partner's gains file.

    >>> ours = pilot_agree("birch.gains", site="ash", partner="birch.card", out="ash-terms")
    >>> theirs = pilot_agree("ash.gains", site="birch", partner="ash.card", out="birch-terms")
    >>> ours.terms_hash == theirs.terms_hash
    True
    """
    from colgame.pilot.agreeing import FILES, agree, record, set_aside
    from colgame.report.pilot.terms import page

    require_extra("pilot", "A pilot")
    site, partner = options["site"], options["partner"]
    kinds, force = ("pilot-terms",), filled(options, AgreeOptions)["force"]
    folder = check_folder(options["out"], FILES, force=force, inputs=(gains, partner), kinds=kinds)
    card = read_card(partner)
    with entered(site) as place:
        agreed = agree(place, gains, card, folder)
        files = dict(zip(FILES, (file_text(agreed.terms), page(agreed)), strict=True))
        earlier, notes = set_aside(folder, agreed.terms_hash)
        write_folder(folder, {**earlier, **files}, force=force, kinds=kinds)
        return record(place, card, replace(agreed, findings=(*notes, *agreed.findings)))


@public
def pilot_recommend(**options: Unpack[RecommendOptions]) -> Recommendations:
    """Train on all your rows and all that you received, and list each user's best new items.

    >>> model = pilot_recommend(site="ash").model
    >>> model.recommend(["u00000"], top=3)["rank"].to_list()
    [1, 2, 3]
    """
    from colgame.pilot.training import site_model, unused_findings

    require_extra("pilot", "A pilot")
    settings = filled(options, RecommendOptions)
    site, out, force = settings["site"], settings["out"], settings["force"]
    top = whole_number(flag("top"), settings["top"], most=LONGEST_LIST)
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


@public
def pilot_status(**options: Unpack[SiteOptions]) -> SiteStatus:
    """What has been spent, sent and received, and the next command to type.

    >>> pilot_status(site="ash").epsilon
    5.0
    """
    require_extra("pilot", "A pilot")
    with entered(options["site"]) as place:
        assessments = [place.kept(one.answer, Assessment) for one in place.ledger.received]
        return SiteStatus(place.ledger, assessments, (), next_steps(place))


def _output(out: PathLike, site: PathLike, kind: str, force: bool, *inputs: object) -> Path:
    require_extra("pilot", "A pilot")
    check_apart(Path(out), site)
    return check_output(out, inputs=inputs, force=force, kinds=(kind,))


def _read_as_events() -> Finding:
    return Finding(
        "ratings-as-events",
        "whole users are protected, so each rating counts as an event, whatever its value.",
        "warning",
        remedy=f"Add {flag('min_rating', 4)} to count only good ones, or "
        f"{flag('protect', 'value')} to share the ratings themselves.",
    )


def _blank_ledger(name: str, protect: Any, max_epsilon: float) -> Ledger:
    if protect not in get_args(Protection):
        raise unknown_choice(flag("protect"), protect, get_args(Protection))
    try:
        msgspec.convert(name, SiteName)
    except (msgspec.ValidationError, UnicodeEncodeError):
        raise ColgameError(
            f"{flag('name')}: {name!r} will not do. Give up to 60 characters, starting with a "
            "letter."
        ) from None
    cap = _number_between("max_epsilon", max_epsilon, _LEAST_CAP, MOST_EPSILON)
    return Ledger(
        format=Ledger.newest_format,
        name=name,
        protect=protect,
        max_epsilon=cap,
        editions=[],
        contacts=[],
        sent=[],
        received=[],
    )


def _declared_weights(options: DeclaredOptions) -> DeclaredWeights:
    from colgame.game.options import ACCURACY_WEIGHT, TermsOptions
    from colgame.game.terms import read_terms

    # A site that gains nothing may still name the money that its costs are in.
    has_value = options.keys() & {"accuracy_weight", "value_per_percent"}
    stand_in = {} if has_value else {"accuracy_weight": ACCURACY_WEIGHT}
    terms = read_terms(**pick({**options, **stand_in}, TermsOptions))
    given: dict[str, Any] = {"currency": terms.currency}
    for name in options.keys() - {"currency"}:
        field = "accuracy_weight" if name == "value_per_percent" else name
        given[field], other = getattr(terms, field)
        if other != given[field]:
            raise ColgameError(f"{flag(name)}: give one amount, your own, such as 1500 or 1.5k.")
    return DeclaredWeights(**given)


def _number_between(name: str, value: Any, low: float, high: float) -> float:
    number, *more = number_list(flag(name), value)
    if more or not low <= number <= high:
        most = f" to {high:g}" if high < 1e9 else " up"
        raise ColgameError(
            f"{flag(name)}: {value} is out of range. Give one number from {low:g}{most}."
        )
    return number
