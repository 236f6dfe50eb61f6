"""``colgame.pilot_open`` and the other steps of a pilot between two real sites.

The functions' examples go on from here, where a small shop and a large one make a deal:

>>> from colgame.data.synthetic import synthetic_events
>>> log = synthetic_events(users=12_000, items=150, events=70_000)
>>> log = log.subset(log.times < log.times.max() - 30 * 86_400)  # a refresh brings the last month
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

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, get_args

import msgspec

from colgame.api.pilot_options import (
    AgreeOptions,
    ContactOptions,
    DeclaredOptions,
    ExportOptions,
    ModelOptions,
    OfferOptions,
    OpenOptions,
    PartnerCardOptions,
    ReceiveOptions,
    RecommendOptions,
    RefreshOptions,
    SendOptions,
    SignOptions,
    SiteOptions,
    VerifyOptions,
)
from colgame.api.public import public
from colgame.common.errors import ColgameError, unknown_choice
from colgame.common.extras import require_extra
from colgame.common.files import PathLike, check_output, is_same_file, write_atomically
from colgame.common.findings import Finding
from colgame.common.flags import flag
from colgame.common.folders import check_folder, write_folder
from colgame.common.options import filled, number_list, pick, whole_number
from colgame.common.stored import plain
from colgame.data.dataset import Dataset
from colgame.data.inspection import understood
from colgame.data.item_map import read_item_map
from colgame.data.options import ReaderOptions
from colgame.data.read_catalogue import read_catalogue
from colgame.data.read_ratings import read_ratings
from colgame.data.reading.feedback import as_events
from colgame.data.scale import MOST_STEPS
from colgame.evaluation.metrics import LONGEST_LIST
from colgame.pilot.card import MOST_EPSILON, Card, Protection, SiteName, file_text, read_card
from colgame.pilot.catalogue import Prepared, Reading, excluded_items, prepare
from colgame.pilot.envelope import Envelope, GainsFile, OfferFile, ReleaseFile, check_replaceable
from colgame.pilot.gains import Assessment, DeclaredWeights
from colgame.pilot.keys import Secret
from colgame.pilot.ledger import Ledger
from colgame.pilot.likeness import unlike_currencies
from colgame.pilot.lists import control_share, make_lists
from colgame.pilot.next_steps import in_production, next_steps
from colgame.pilot.opening import (
    check_size,
    default_card_epsilon,
    off_the_steps,
    open_site,
    public_scale,
    without_zeros,
)
from colgame.pilot.part import received_by
from colgame.pilot.results import (
    AgreedTerms,
    ExportedModel,
    OpenedSite,
    ReceivedStep,
    Recommendations,
    RefreshedSite,
    Review,
    SentStep,
    SignedTerms,
    SiteStatus,
    Spending,
    WrittenOffer,
)
from colgame.pilot.sending import Order, send
from colgame.pilot.site import Site, check_apart, check_card_replaceable, entered, entered_or_made
from colgame.pilot.site_data import check_held_out, split_of
from colgame.pilot.tables import csv_of, parquet_of
from colgame.privacy.aggregates import MOST_ITEMS
from colgame.privacy.dates import LAST_DAY, Day, cut_after

if TYPE_CHECKING:
    from colgame.pilot.statements import Clauses
    from colgame.pilot.training import SiteModel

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
    require_extra("pilot", "A pilot")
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
    reading = _reading(Reading({}, None), options)
    ratings, findings = _read(data, pick(options, ReaderOptions), wanted.protect)
    scale = None
    if wanted.protect == "value":
        scale = public_scale(ratings, steps, is_declared="scale" in options)
        findings += off_the_steps(ratings, scale)
    if catalogue is not None:
        listed = read_catalogue(catalogue, options.get("encoding"), most=MOST_ITEMS, log=ratings)
        reading = replace(reading, catalogue=listed)
    prepared, currency = _prepared(ratings, reading, findings), _currency(options.get("currency"))
    with entered_or_made(site, wanted) as place:
        return open_site(
            place,
            wanted,
            prepared,
            reading,
            target,
            scale=scale,
            epsilon=epsilon,
            currency=currency,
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
        order = Order(epsilon, share, _day(options.get("until")), settings["fresh"])
        return send(place, card, out, order, dry_run=dry_run, yes=yes)


@public
def pilot_receive(release: PathLike, **options: Unpack[ReceiveOptions]) -> ReceivedStep:
    """Measure what a release gains on your later rows. By default nothing of that leaves.

    Args:
        release: The partner's file.

    >>> found = pilot_receive("birch.release", site="ash", partner="birch.card")
    >>> found.gain.low <= found.gain.mean <= found.gain.high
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
    from colgame.pilot.statements import Side, make_offer, open_period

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
    amount, clauses = round(amount, 2), _clauses(options)
    with _addressing(options, out, OfferFile) as (place, card):
        offer = make_offer(
            place, card, out, side, amount, epsilon=epsilon, currency=currency, clauses=clauses
        )
        ledger, own = place.ledger, place.own_card()
        findings = unlike_currencies(own, card, "warning") + open_period(offer, own, card)
        after = (
            ledger.after(card.key, offer.total.epsilon, clauses.until) if side == "ask" else None
        )
        budget = Spending.of(ledger, after)
        return WrittenOffer(offer, card.name, out, budget, tuple(findings), next_steps(place))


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
    settings = filled(options, RecommendOptions)
    site, out, control = settings["site"], settings["out"], options.get("control")
    top = whole_number(flag("top"), settings["top"], most=LONGEST_LIST)
    control = None if control is None else _number_between("control", control, 0.01, 0.99)
    target = None if out is None else _output(out, site, "", settings["force"], settings["exclude"])
    with entered(site) as place:
        model, findings = _model(place, options)
        lists = make_lists(place, model, top, control)
        if target is not None:
            is_parquet = target.suffix.lower() in (".parquet", ".pq")
            content, escaped = (
                (parquet_of(lists, "recommendations"), []) if is_parquet else csv_of(lists)
            )
            write_atomically(target, content)
            findings += escaped
        following = in_production(place, "refresh", "export")
    return Recommendations(model, lists, target, tuple(findings), following)


@public
def pilot_export(**options: Unpack[ExportOptions]) -> ExportedModel:
    """Write the model of ``pilot_recommend``, for ``load_model``, and a table of related items.

    >>> from colgame import load_model
    >>> len(load_model(pilot_export(site="ash", out="model").out).recommend_for(["i007"], top=3))
    3
    """
    from colgame.pilot.exporting import FILES, exported
    from colgame.pilot.served import ModelFile

    settings, kinds = filled(options, ExportOptions), (ModelFile.kind,)
    top, force = whole_number(flag("top"), settings["top"], most=LONGEST_LIST), settings["force"]
    folder = check_folder(
        options["out"], FILES, force=force, inputs=[settings["exclude"]], kinds=kinds
    )
    if is_same_file(folder, options["site"]):
        raise ColgameError(f"{flag('out')}: {folder} is the site, with your data. Name another.")
    with entered(options["site"]) as place:
        if place.ledger.protect == "value":
            raise ColgameError(
                f"{flag('site')}: a model of ratings is made of its users, so it cannot be "
                "exported without them. Use colgame pilot recommend."
            )
        model, findings = _model(place, options)
        served, files, escaped = exported(model, top)
        write_folder(folder, files, force=force, kinds=kinds)
        if model.used:  # for a review
            make_lists(place, model, control=control_share(place))
        following = in_production(place, "refresh")
    return ExportedModel(model, served, folder, (*findings, *escaped), following)


@public
def pilot_refresh(data: Any, **options: Unpack[RefreshOptions]) -> RefreshedSite:
    """Replace the site's data by newer data, at no cost, and measure each release again.

    Args:
        data: The whole log up to now. It is read with the options that opened the site.

    >>> from colgame.data.synthetic import synthetic_events
    >>> log = synthetic_events(users=12_000, items=150, events=70_000)
    >>> pilot_refresh(log.subset(log.users % 12 == 0), site="ash").erased_users
    0
    """
    from colgame.pilot.refreshing import reading_of, refresh

    with entered(options["site"]) as place:
        reading = _reading(reading_of(place, has_map="item_map" in options), options)
        reader = pick(reading.options, ReaderOptions)
        if scale := place.own_card().scale:
            reader["scale"] = scale.low, scale.high
        ratings, findings = _read(data, reader, place.ledger.protect)
        prepared = _prepared(ratings, reading, findings)
        return refresh(place, prepared, reading, force=options.get("force", False))


@public
def pilot_review(**options: Unpack[SiteOptions]) -> Review:
    """Score the lists as they were made, with and without partners, on what was bought since.

    >>> gain = pilot_review(site="ash").gain
    >>> gain.low <= gain.mean <= gain.high
    True
    """
    from colgame.pilot.reviewing import review

    with entered(options["site"]) as place:
        return review(place)


@public
def pilot_forget(**options: Unpack[PartnerCardOptions]) -> SiteStatus:
    """Delete a partner's releases from the site, with the lists that it kept of them.

    >>> pilot_forget(site="birch", partner="ash.card").ledger.received[0].is_deleted
    True
    """
    from colgame.pilot.receiving import forget

    card = read_card(options["partner"])
    with entered(options["site"]) as place:
        forget(place, card)
        return replace(_status(place), findings=(_yours_to_delete(card.name),))


@public
def pilot_status(**options: Unpack[SiteOptions]) -> SiteStatus:
    """What has been spent, sent and received, and the next command to type.

    >>> pilot_status(site="ash").epsilon
    5.0
    """
    with entered(options["site"]) as place:
        return _status(place)


def _status(site: Site) -> SiteStatus:
    answers = (one.answer for one in site.ledger.received)
    assessments = [site.kept(one, Assessment) if one else None for one in answers]
    return SiteStatus(site.ledger, assessments, (), next_steps(site))


def _reading(before: Reading, options: OpenOptions | RefreshOptions) -> Reading:
    given = msgspec.to_builtins(plain(pick(options, ReaderOptions)), enc_hook=list)
    reading = replace(before, options=before.options | given)
    if (item_map := options.get("item_map")) is None:
        return reading
    return reading.with_map(read_item_map(item_map, encoding=reading.options.get("encoding")))


def _read(data: Any, options: ReaderOptions, protect: Protection) -> tuple[Dataset, list[Finding]]:
    ratings = read_ratings(data, **options)
    findings = [one.about(ratings.name) for one in ratings.findings]
    if protect == "user" and ratings.feedback == "ratings":
        ratings, findings = as_events(without_zeros(ratings)), [_read_as_events(), *findings]
    if protect == "value" and ratings.feedback != "ratings":
        raise ColgameError(
            f"{ratings.name} is read as events, which have no value to protect, as "
            f"{flag('protect', 'value')} asks. Check the columns, or open a site without it."
        )
    check_size(ratings)
    return ratings, [*(Finding("understood", line) for line in understood(ratings)), *findings]


def _prepared(ratings: Dataset, reading: Reading, findings: list[Finding]) -> Prepared:
    prepared = prepare(ratings, reading.catalogue, reading.item_map)
    check_held_out(split_of(prepared.site_data, Secret(bytes(32))), ratings.name)  # any split tells
    return replace(prepared, findings=(*findings, *prepared.findings))


def _model(site: Site, options: ModelOptions) -> tuple["SiteModel", list[Finding]]:
    from colgame.pilot.training import site_model, unused_findings

    exclude, is_alone = options.get("exclude"), options.get("alone")
    excluded = [] if exclude is None else excluded_items(exclude)
    model = site_model(site, [] if is_alone else received_by(site), excluded)
    findings = [] if is_alone else [*unused_findings(model)]
    if exclude is not None and not model.excluded:
        message = "none of the items to exclude is in the site's data."
        findings.append(Finding("nothing-excluded", message, "warning", "Check their IDs."))
    return model, findings


def _day(day: object) -> Day | None:
    if day is None:
        return None
    with suppress(ValueError):
        if 1 <= cut_after(str(day)) <= LAST_DAY:
            return date.fromisoformat(str(day)).isoformat()
    raise ColgameError(f"{flag('until')}: cannot use {day!r}. Give a day, as in 2025-06-30.")


def _clauses(options: OfferOptions) -> "Clauses":
    from colgame.pilot.statements import LONGEST_PURPOSE, MOST_DAYS, Clauses

    if (purpose := options.get("purpose")) is not None:
        purpose = " ".join(str(purpose).split())
        if not (0 < len(purpose) <= LONGEST_PURPOSE and purpose.isprintable()):
            raise ColgameError(
                f"{flag('purpose')}: give 1 to {LONGEST_PURPOSE} visible characters."
            )
    least = {"months": 1, "delete_days": 0, "due_days": 0}
    numbers = {
        name: whole_number(flag(name), options.get(name), least=least[name], most=MOST_DAYS)
        for name in least.keys() & options.keys()
    }
    return Clauses(purpose, _day(options.get("until")), **numbers)


def _output(out: PathLike, site: PathLike, kind: str, force: bool, *inputs: object) -> Path:
    check_apart(Path(out), site)
    return check_output(out, inputs=inputs, force=force, kinds=(kind,))


@contextmanager
def _addressing(
    options: ContactOptions, out: PathLike | None, kind: type[Envelope], *inputs: object
) -> Iterator[tuple[Site, Card]]:
    """The locked site and the partner's card, once ``out`` may take a file for that partner."""
    site, force = options["site"], options.get("force", False)
    if out is not None:
        _output(out, site, kind.kind, force, options["partner"], *inputs)
    card = read_card(options["partner"])
    with entered(site) as place:
        if out is not None and not force:
            check_replaceable(Path(out), kind, place.secret.public_key, card.key)
        yield place, card


def _gains_kept() -> Finding:
    remedy = (
        f"Name a price with colgame pilot offer, or add {flag('share_gains', True)} to write them."
    )
    message = "no gains file was written, since its figures can give away a customer."
    return Finding("gains-kept", message, "warning", remedy)


def _yours_to_delete(name: str) -> Finding:
    message = f"the releases of {name} are deleted from the site, and from nowhere else."
    remedy = (
        "Delete the mailed files too, and replace the lists and models that you made with them."
    )
    return Finding("forgotten", message, "warning", remedy)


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
