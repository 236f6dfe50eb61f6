"""``colgame.pilot_open`` and the other steps of a pilot between two real sites.

The functions' examples go on from here, where a small shop and a large one make a deal:

>>> from colgame.data.synthetic import synthetic_events
>>> log = synthetic_events(users=12_000, items=150, events=70_000)
>>> for name, is_own in (("ash", log.users % 12 == 0), ("birch", log.users % 12 > 0)):
...     _ = pilot_open(log.subset(is_own), site=name, name=name, max_epsilon=10, out=f"{name}.card")
>>> for own, other in (("ash", "birch"), ("birch", "ash")):
...     _ = pilot_send(site=own, partner=f"{other}.card", epsilon=5, out=f"{own}.release")
...     _ = pilot_receive(f"{own}.release", site=other, partner=f"{own}.card")
>>> for own, other, price in (("ash", "birch", {"pay": "120k"}), ("birch", "ash", {"ask": "80k"})):
...     _ = pilot_offer(site=own, partner=f"{other}.card", out=f"{own}.offer", **price)
>>> for own, other in (("ash", "birch"), ("birch", "ash")):
...     _ = pilot_agree(f"{other}.offer", site=own, partner=f"{other}.card", out=f"{own}-terms")
...     _ = pilot_sign(f"{own}-terms/terms.json", site=own, out=f"{own}.signature")
"""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack, get_args

import msgspec
import polars as pl

from colgame.api.options import (
    AgreeOptions,
    ContactOptions,
    DeclaredOptions,
    OfferOptions,
    OpenOptions,
    ReceiveOptions,
    RecommendOptions,
    SendOptions,
    SignOptions,
    SiteOptions,
    VerifyOptions,
)
from colgame.api.public import public
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.extras import require_extra
from colgame.common.files import PathLike, check_output, csv_cell, is_same_file, write_atomically
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.folders import check_folder, write_folder
from colgame.common.options import filled, number_list, pick, whole_number
from colgame.data.inspection import understood
from colgame.data.item_map import read_item_map
from colgame.data.options import ReaderOptions
from colgame.data.read_catalogue import read_catalogue
from colgame.data.read_ratings import read_ratings
from colgame.data.reading.feedback import as_events
from colgame.data.scale import MOST_STEPS
from colgame.evaluation.metrics import LONGEST_LIST
from colgame.pilot.card import MOST_EPSILON, Card, Protection, SiteName, file_text, read_card
from colgame.pilot.catalogue import prepare
from colgame.pilot.envelope import Envelope, GainsFile, OfferFile, ReleaseFile, check_replaceable
from colgame.pilot.gains import Assessment, DeclaredWeights
from colgame.pilot.keys import Secret
from colgame.pilot.ledger import Ledger
from colgame.pilot.next_steps import next_steps
from colgame.pilot.opening import (
    check_size,
    default_card_epsilon,
    off_the_steps,
    open_site,
    public_scale,
    without_zeros,
)
from colgame.pilot.results import (
    AgreedTerms,
    OpenedSite,
    ReceivedStep,
    Recommendations,
    SentStep,
    SignedTerms,
    SiteStatus,
    WrittenOffer,
)
from colgame.pilot.sending import send
from colgame.pilot.site import Site, check_apart, check_card_replaceable, entered, entered_or_made
from colgame.pilot.site_data import check_held_out, split_of
from colgame.privacy.aggregates import MOST_ITEMS

_LEAST_CAP = 0.1
_LARGEST_PRICE = 1e13  # a float holds its cents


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
    catalogue, item_map = options.get("catalogue"), options.get("item_map")
    target = _output(options["out"], site, Card.kind, settings["force"], data, catalogue, item_map)
    if not settings["force"]:
        check_card_replaceable(target, site)
    if catalogue is data or is_same_file(catalogue, data):
        raise ColgameError(
            f"{flag('catalogue')} is made public, but this is your log, with what single customers "
            "bought. Give the list of all that you offer, or leave it out."
        )
    if (steps := options.get("steps")) not in (None, 0):
        whole_number(flag("steps"), steps, least=2, most=MOST_STEPS)
    ratings, encoding = read_ratings(data, **pick(options, ReaderOptions)), options.get("encoding")
    findings, scale = [one.about(ratings.name) for one in ratings.findings], None
    if wanted.protect == "user" and ratings.feedback == "ratings":
        ratings, findings = as_events(without_zeros(ratings)), [_read_as_events(), *findings]
    check_size(ratings)
    if wanted.protect == "value":
        scale = public_scale(ratings, steps, is_declared="scale" in options)
        findings += off_the_steps(ratings, scale)
    prepared = prepare(
        ratings,
        None
        if catalogue is None
        else read_catalogue(catalogue, encoding, most=MOST_ITEMS, log=ratings),
        None if item_map is None else read_item_map(item_map, encoding=encoding),
    )
    check_held_out(split_of(prepared.site_data, Secret(bytes(32))), ratings.name)  # any split tells
    currency = _currency(options.get("currency"))
    with entered_or_made(site, wanted) as place:
        read = (Finding("understood", line) for line in understood(ratings))
        prepared = replace(prepared, findings=(*read, *findings, *prepared.findings))
        return open_site(
            place, wanted, prepared, target, scale=scale, epsilon=epsilon, currency=currency
        )


@public
def pilot_send(**options: Unpack[SendOptions]) -> SentStep:
    """Write a real release for one partner. The same call again writes the same bytes, for free.

    >>> sent = pilot_send(site="ash", partner="birch.card", epsilon=8, out="more", dry_run=True)
    >>> sent.step.number, sent.total.epsilon
    (2, 8.0)
    """
    settings = filled(options, SendOptions)
    epsilon = _number_between("epsilon", options["epsilon"], 0.001, 1e9)
    share = _number_between("share", settings["share"], 0.001, 1)
    with _addressing(options, options["out"], ReleaseFile) as (place, card):
        if share < 1 and place.ledger.protect == "user":
            raise ColgameError(
                f"{flag('share', share)} is for sites that share ratings. This one protects whole "
                f"users, so leave it out, and start small with a small {flag('epsilon')}."
            )
        out, dry_run, yes = Path(options["out"]), settings["dry_run"], settings["yes"]
        return send(place, card, out, epsilon=epsilon, share=share, dry_run=dry_run, yes=yes)


@public
def pilot_receive(release: PathLike, **options: Unpack[ReceiveOptions]) -> ReceivedStep:
    """Measure what a release gains on your held-out rows. By default nothing of that leaves.

    Args:
        release: The partner's file.

    >>> found = pilot_receive("birch.release", site="ash", partner="birch.card")
    >>> found.gain.low < found.gain.mean < found.gain.high
    True
    """
    from colgame.pilot.receiving import receive

    weights, is_shared = (
        _declared_weights(pick(options, DeclaredOptions)),
        options.get("share_gains"),
    )
    if is_shared and "out" not in options:
        raise ColgameError(f"{flag('out')} is missing. Name the file for your gains.")
    out = Path(options["out"]) if is_shared else None
    with _addressing(options, out, GainsFile, release) as (place, card):
        found = receive(place, release, card, weights, out)
    is_withheld = "out" in options and not is_shared
    return replace(found, findings=(_gains_kept(),) * is_withheld + found.findings)


@public
def pilot_offer(**options: Unpack[OfferOptions]) -> WrittenOffer:
    """Write the most that you would pay for the partner's release, or the least for your own.

    >>> pilot_offer(site="ash", partner="birch.card", pay="120k", out="ash.offer").offer.amount
    120000.0
    """
    from colgame.game.terms import amounts
    from colgame.pilot.statements import Side, make_offer

    if ("pay" in options) == ("ask" in options):
        raise ColgameError(f"Give {flag('pay')} to buy a release, or {flag('ask')} to sell one.")
    side: Side = "pay" if "pay" in options else "ask"
    amount, *more = amounts(flag(side), options[side])
    is_grouped = re.search(r"\.\d{3}\s*$", str(options[side]))  # 80.000 may be 80 or 80k
    if more or is_grouped or not 0 <= amount <= _LARGEST_PRICE:
        raise ColgameError(f"{flag(side)}: give one amount of 0 or more, such as 1500 or 1.5k.")
    currency, out = _currency(options.get("currency")), Path(options["out"])
    if (epsilon := options.get("epsilon")) is not None:
        epsilon = _number_between("epsilon", epsilon, 0.001, MOST_EPSILON)
    with _addressing(options, out, OfferFile) as (place, card):
        offer = make_offer(
            place, card, out, side=side, amount=round(amount, 2), epsilon=epsilon, currency=currency
        )
        return WrittenOffer(offer, card.name, out, (), next_steps(place))


@public
def pilot_agree(gains: PathLike, **options: Unpack[AgreeOptions]) -> AgreedTerms:
    """Solve the game on both offers. Your partner gets the same terms and the same hash.

    Args:
        gains: The partner's offer, or its gains file.

    >>> ours = pilot_agree("birch.offer", site="ash", partner="birch.card", out="ash-terms")
    >>> ours.decision.payment.amount
    100000.0
    """
    from colgame.pilot.agreeing import FILES, agree, cautions, record, set_aside
    from colgame.report.pilot.terms import page

    require_extra("pilot", "A pilot")
    site, partner = options["site"], options["partner"]
    kinds, force = ("pilot-terms",), filled(options, AgreeOptions)["force"]
    folder = check_folder(options["out"], FILES, force=force, inputs=(gains, partner), kinds=kinds)
    card = read_card(partner)
    with entered(site) as place:
        agreed = agree(place, gains, card, folder)
        texts = file_text(agreed.terms), page(agreed.terms, cautions(agreed.terms))
        earlier, notes = set_aside(folder, agreed.terms_hash)
        files: dict[str, str | bytes] = {**earlier, **dict(zip(FILES, texts, strict=True))}
        write_folder(folder, files, force=force, kinds=kinds)
        return record(place, card, replace(agreed, findings=(*notes, *agreed.findings)))


@public
def pilot_sign(terms: PathLike, **options: Unpack[SignOptions]) -> SignedTerms:
    """Sign the terms.json that ``pilot_agree`` wrote, with your site's key.

    >>> list(pilot_sign("ash-terms/terms.json", site="ash", out="ash.signature").signers)
    ['ash']
    """
    from colgame.pilot.signing import SignatureFile, sign

    site, force = options["site"], options.get("force", False)
    out = _output(options["out"], site, SignatureFile.kind, force, terms)
    with entered(site) as place:
        return sign(place, terms, out, force=force)


@public
def pilot_verify(
    terms: PathLike, *signatures: PathLike, **options: Unpack[VerifyOptions]
) -> SignedTerms:
    """Check that both parties signed this terms.json. It needs no site.

    >>> list(pilot_verify("ash-terms/terms.json", "ash.signature", "birch.signature").signers)
    ['ash', 'birch']
    """
    from colgame.pilot.signing import verify

    require_extra("pilot", "Checking signatures")
    return verify(terms, signatures)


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
    lists, findings = model.recommend(top=top), unused_findings(model)
    if target is not None:
        buffer = io.BytesIO()
        if target.suffix.lower() in (".parquet", ".pq"):
            lists.write_parquet(buffer, metadata={"kind": "colgame-recommendations", "format": "1"})
        else:
            changed = {
                one: csv_cell(one) for ids in ("user", "item") for one in lists[ids].unique()
            }
            changed = {one: cell for one, cell in changed.items() if cell != one}
            lists.with_columns(pl.col("user", "item").replace(changed)).write_csv(buffer)
            findings += (_escaped(len(changed)),) * bool(changed)
        write_atomically(target, buffer.getvalue())
    return Recommendations(model, lists, target, findings)


@public
def pilot_status(**options: Unpack[SiteOptions]) -> SiteStatus:
    """What has been spent, sent and received, and the next command to type.

    >>> pilot_status(site="ash").epsilon
    5.0
    """
    require_extra("pilot", "A pilot")
    with entered(options["site"]) as place:
        assessments = [
            place.kept(one.answer, Assessment) if one.answer else None
            for one in place.ledger.received
        ]
        return SiteStatus(place.ledger, assessments, (), next_steps(place))


def _output(out: PathLike, site: PathLike, kind: str, force: bool, *inputs: object) -> Path:
    require_extra("pilot", "A pilot")
    check_apart(Path(out), site)
    return check_output(out, inputs=inputs, force=force, kinds=(kind,))


@contextmanager
def _addressing(
    options: ContactOptions, out: PathLike | None, kind: type[Envelope], *inputs: object
) -> Iterator[tuple[Site, Card]]:
    """The locked site and the partner's card, once ``out`` may take a file for that partner."""
    require_extra("pilot", "A pilot")
    site, force = options["site"], options.get("force", False)
    if out is not None:
        _output(out, site, kind.kind, force, options["partner"], *inputs)
    card = read_card(options["partner"])
    with entered(site) as place:
        if out is not None and not force:
            check_replaceable(Path(out), kind, place.secret.public_key, card.key)
        yield place, card


def _escaped(count: int) -> Finding:
    message = f"IDs that got an apostrophe, since a spreadsheet would run them: {count:,}."
    return Finding("ids-escaped", message, "warning", "A .parquet file keeps them as they are.")


def _gains_kept() -> Finding:
    remedy = (
        f"Name a price with colgame pilot offer, or add {flag('share_gains', True)} to write them."
    )
    message = "no gains file was written, since its figures can give away a customer."
    return Finding("gains-kept", message, "warning", remedy)


def _currency(name: str | None) -> str | None:
    return None if name is None else _declared_weights({"currency": name}).currency


def _read_as_events() -> Finding:
    return Finding(
        "ratings-as-events",
        "whole users are protected, so each rating counts as an event, unless it is 0.",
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
