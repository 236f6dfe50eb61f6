"""What ``open``, ``send``, ``receive``, ``offer`` and ``status`` say."""

from colgame.common.flags import flag
from colgame.common.odds import plain_odds
from colgame.curves.guarantee import level_of
from colgame.pilot.card import Card
from colgame.pilot.gains import Answer, Assessment
from colgame.pilot.keys import fingerprint
from colgame.pilot.ledger import Step
from colgame.pilot.results import (
    OpenedSite,
    ReceivedStep,
    SentStep,
    SiteStatus,
    Spending,
    WrittenOffer,
)
from colgame.privacy.accounting import best_guess
from colgame.privacy.budget import precision_at, spent
from colgame.privacy.randomized_response import RandomizedResponse
from colgame.report.blocks import Block, Bullets, Grid, Lead, Paragraph
from colgame.report.numbers import byte_size, share
from colgame.report.pilot.words import (
    USEFUL,
    amount_sent,
    contributions,
    declared,
    exact_sum,
    gain_text,
    metric_of,
    spending,
    worth_of,
)
from colgame.report.words.notes import assumptions, paragraph

_PROJECTED = "A projection is a formula's guess, and can be twice too high. Count on its low end."


def opened(result: OpenedSite) -> list[Block]:
    card = result.card
    again = (
        "" if result.is_new else " Nothing had changed, so it is the same card and cost nothing."
    )
    return [
        Lead(f"Wrote the card of {card.name} to {result.out}.{again}"),
        Paragraph(f"Its key: {fingerprint(card.key)}"),
        Bullets("Whoever gets the card learns", _on_card(card)),
        Paragraph(spending(Spending(result.total, card.max_epsilon, card.protect))),
        Paragraph(
            f"{result.folder} holds a copy of your data, your key and the ledger. Keep it private, "
            "and use no other site for the same people."
        ),
        *assumptions(result.findings, "How your data was read"),
    ]


def _on_card(card: Card) -> list[str]:
    found = card.aggregates
    figures = "popularity and the ratings" if card.scale else "popularity"
    lines = [f"Your name, your key and your cap of epsilon {card.max_epsilon:g}."]
    if card.currency:
        lines.append(f"That you deal in {card.currency}.")
    if card.catalogue is not None:
        lines.append(f"The {len(card.catalogue):,} item IDs that you declared public.")
    if card.scale:
        lines.append(f"Your scale, {card.scale}, which counts as public.")
    items = f"the {figures} of {len(found.items):,} items" if found.items else "no item's figures"
    lines.append(
        f"With noise, at epsilon {card.epsilon:g}: that you have about "
        f"{max(0, round(found.users)):,} users, and {items}."
    )
    if found.dates:
        lines.append(
            f"With noise too: that releases for you are to stop on {found.dates.until}, so that "
            f"you can test them on what came after, and a span of {found.dates.span} days, by "
            "which sales count as recent."
        )
    if card.catalogue is None and card.scale:
        lines.append("No item with few users. A release of ratings, though, names all its items.")
    elif card.catalogue is None:
        lines.append(
            "No item with few users, whom its ID could give away. If your list of items is "
            f"public anyway, {flag('catalogue', 'FILE')} makes releases more useful."
        )
    return lines


def sent(result: SentStep) -> list[Block]:
    step, own = result.step, result.own
    what = f"step {step.number} for {step.recipient.name}, {amount_sent(step)}"
    if result.out is None:
        lead = f"Nothing has been spent or written yet. This would be {what} in all."
    else:
        again = "" if result.is_new else " It is the same file as before, and cost nothing."
        lead = f"Wrote {what} in all, to {result.out} ({byte_size(result.sizes['bytes'])}).{again}"
    total = spending(Spending(result.total, own.max_epsilon, own.protect))
    mail = f"Mail the file to {step.recipient.name}. " if result.out else ""
    return [
        Lead(lead),
        Bullets("What leaves", _responses(result) if own.scale else _sums(result)),
        Paragraph(
            f"{mail}Only the holder of the key {fingerprint(step.recipient.key)} can read it."
        ),
        *paragraph(_reuse(result)),
        *paragraph(_stop(result.step)),
        Paragraph(total if result.out else f"Afterwards: {total}"),
    ]


def _reuse(result: SentStep) -> str:
    names, part = (
        " and ".join(dict.fromkeys(result.reused)),
        "Some of its" if result.cost.precision else "Its",
    )
    return names and f"{part} sums are those that were drawn for {names}, and cost nothing more."


def _stop(step: Step) -> str:
    return (
        f"It covers your data up to {step.until}, and {step.recipient.name} can measure it only on "
        f"what came after. Newer data spends again: it takes a later {flag('until')}, and a "
        f"larger {flag('epsilon')}."
    ) * bool(step.until)


def _sums(result: SentStep) -> list[str]:
    sizes, odds = result.sizes, best_guess(precision_at(result.step.epsilon) ** -0.5)
    items = f"{sizes['items']:,} items" if sizes else "the items"
    paired = f"the {sizes['shared_items']:,} most popular" if sizes else "the most popular"
    return [
        f"With noise: how many users have each of {items}, and each pair among {paired}."
        + " Also each item's recent sales, and newer purchases weigh more."
        * bool(result.step.until),
        "Item IDs from the cards, and those that many users have.",
        "No user and no event. Knowing all your other users, the partner could guess "
        f"whether one person is among them, and be {plain_odds(odds, at_most=True)}.",
        "Not protected: what is true of many users at once, such as your bestsellers.",
    ]


def _responses(result: SentStep) -> list[str]:
    assert result.own.scale is not None
    sizes, level = result.sizes, level_of(result.cost.response)
    guarantee = RandomizedResponse().guarantee(level, result.own.scale.as_scale())
    counted = f" ({sizes['users']:,} users, {sizes['ratings']:,} ratings)" if sizes else ""
    return [
        f"For {share(result.step.share)} of your users{counted}: {guarantee.shares}.",
        "Under random pseudonyms, with no times.",
        "Not protected: which items each user rated, and a user's taste over many ratings. The "
        "partner can recognise people in it.",
    ]


def received(result: ReceivedStep) -> list[Block]:
    found, step, protect = result.assessment, result.step, result.protect
    if found is None:
        return [Lead(f"The release of {step.sender.name} is kept, but its gain is not known.")]
    gain = f"{gain_text(found.exact.gain, protect)} in {metric_of(protect)}"
    source = f"the release of {step.sender.name} ({amount_sent(step)})"
    lead = {
        True: f"Useful: {source} gains you {gain}.",
        False: f"Not useful: {source} gains you nothing: {gain}. Your lists leave out a "
        "release that does not help.",
        None: f"Too early to tell: {source} gains {gain}, which is within noise. A larger step "
        "may show more.",
    }[result.useful]
    weights = found.exact.weights
    if result.useful and weights.accuracy_weight:
        worth = worth_of(found.exact.gain, weights.accuracy_weight, weights.currency)
        lead += f" At your value, that is worth {worth}."
    curve = [*found.measured, *(one for one in found.exact.curve if one.projected)]
    rows = [
        [
            amount_sent(one),
            "projected" if one.projected else "measured" if one == result.gain else "noise added",
            gain_text(one, protect),
        ]
        for one in curve
        if result.useful or not one.projected
    ]
    return [
        Lead(lead),
        Paragraph(_tested(found)),
        Grid([f"{step.sender.name} sends", "how", "your gain"], rows, text_columns=2),
        *[Paragraph(_PROJECTED)] * bool(result.useful and any(one.projected for one in curve)),
        *contributions(found.partners, protect),
        _disclosed(result, found.answer) if result.out else _suggested(found),
        *paragraph(_fresh(found, step)),
    ]


def _tested(found: Assessment) -> str:
    scores = {"bestsellers": found.bestsellers, "alone": found.alone, "with it": found.together}
    shown = ", ".join(f"{name} {one:.3f}" for name, one in scores.items() if one is not None)
    rows = {"baskets": "the last baskets", "random": "random rows"}.get(found.holdout)
    what = f"{rows} of" if rows else f"the new purchases since {found.since} of"
    caveat = " Without dates, scores and gains can be several times those that lists reach."
    return (
        f"Tested on {what} {found.users:,} of your users: {shown}. The 95% intervals are clustered "
        "by user. Another draw of the release's noise, or another period, could land outside them."
    ) + caveat * bool(rows and found.bestsellers is not None)


def _suggested(found: Assessment) -> Block:
    if found.price is None:
        worth = f"{flag('value_per_percent', '20k')} {flag('currency', 'EUR')}"
        advice = f"For a price, repeat this command and say what a gain is worth to you ({worth})."
    elif not found.price:
        advice = "At the low end of the gain, this release is worth nothing to you."
    else:
        most = exact_sum(found.price, found.exact.weights.currency)
        advice = (
            f"At the low end of the gain, this release is worth up to {most} to you. Bid a round "
            "sum below that: a price that follows the gain closely tells the partner the gain."
        )
    return Paragraph(f"Nothing of this has left your site. {advice}")


def _fresh(found: Assessment, step: Step) -> str:
    if found.fresh is None:
        return ""
    price = found.fresh_price and exact_sum(found.fresh_price, found.exact.weights.currency)
    return (
        f"This release stops on {step.until}, and has aged. On all that came after that day, it "
        f"gained {gain_text(found.fresh, 'user')}. Expect as much only from one that runs up to "
        f"today{f', which is worth up to {price} to you' * bool(price)}. To bid for that, give "
        f"pilot offer a larger {flag('epsilon')}, and {flag('until')}."
    )


def _disclosed(result: ReceivedStep, answer: Answer) -> Block:
    weights = [f"{label}: {text}" for label, text in declared(answer.weights).items() if text]
    lines = [
        f"Your gains, rounded, such as {gain_text(answer.gain, result.protect)}. They come from "
        "your raw data, and a release that was made for the purpose gets a customer out of them.",
        f"That you can send up to epsilon {answer.reach:g} in return.",
        f"Your {'; '.join(weights)}." if weights else "None of your weights.",
    ]
    return Bullets(f"{result.out} tells {result.step.sender.name}", lines)


def offered(result: WrittenOffer) -> list[Block]:
    offer = result.offer
    price, release = exact_sum(offer.amount, offer.currency), amount_sent(offer.total)
    what = {
        "pay": f"you would pay up to {price} for its release at {release}",
        "ask": f"you ask at least {price} for your release, up to {release}",
    }[offer.side]
    return [
        Lead(f"Wrote your offer to {result.partner} in {result.out}: {what}."),
        Paragraph(
            "It holds nothing from your data, and replaces your earlier ones. If the bid reaches "
            "the ask, the price lies halfway. Nothing binds you until you sign."
        ),
        *paragraph(
            f"This is how a deal would leave you. {spending(result.budget)}" * (offer.side == "ask")
        ),
    ]


def status(result: SiteStatus) -> list[Block]:
    ledger, protect = result.ledger, result.ledger.protect
    blocks: list[Block] = [
        Lead(f"{ledger.name}. {spending(Spending.of(ledger))}"),
        Paragraph(f"Your key: {fingerprint(ledger.addresses[-1].key)}"),
    ]
    partners = [
        [
            one.name,
            fingerprint(one.key),
            one.promise.terms_hash[:16] if one.promise else "none yet",
            f"{ledger.towards(one.key).epsilon:.3g}",
            f"{ledger.reach(one.key):g}",
        ]
        for one in ledger.contacts
    ]
    cards = [
        [one.time[:10], f"card {number}", "anyone", f"epsilon {spent([one.cost]).epsilon:g}"]
        for number, one in enumerate(ledger.cards, 1)
    ]
    steps = [
        [s.time[:10], f"step {s.number}", s.recipient.name, _total(s)]
        for s in (one.step for one in ledger.sent)
    ]
    answers = [
        [
            *(one.step.time[:10], f"step {one.step.number}", one.step.sender.name),
            _total(one.step) + ", deleted" * one.is_deleted,
            f"{gain_text(found.exact.gain, protect)}, {USEFUL[found.exact.useful]}"
            if found
            else "not known",
        ]
        for one, found in zip(ledger.received, result.assessments, strict=True)
    ]
    grids = [
        Grid(["name", "key", "terms", "epsilon spent", "possible"], partners, "Partners", 3),
        Grid(["date", "what", "to", "total"], cards + steps, "Sent", 4),
        Grid(["date", "what", "from", "total", "your gain"], answers, "Received", 5),
    ]
    return blocks + [grid for grid in grids if grid.rows]


def _total(step: Step) -> str:
    return amount_sent(step) + f", to {step.until}" * bool(step.until)
