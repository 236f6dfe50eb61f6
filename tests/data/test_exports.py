"""One log, written as shops and their tools export it, gives the same events."""

import csv
import io
import json
import os
import random
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

from colgame import ColgameError, inspect, read_ratings
from colgame.data.item_map import read_item_map, translate
from colgame.data.read_catalogue import read_catalogue


@dataclass(frozen=True)
class Order:
    number: int
    person: int
    time: datetime
    skus: list[str]
    is_cancelled: bool


def random_orders(seed):
    draw, start = random.Random(seed), datetime(2023, 12, 20, tzinfo=UTC)
    return [
        Order(
            1001 + n,
            draw.randrange(1, 13),
            start + timedelta(days=n, minutes=draw.randrange(1440)),
            draw.sample([f"HG-{k:02}" for k in range(15)], draw.randint(1, 4)),
            n % 7 == 3,
        )
        for n in range(50)
    ]


def as_csv(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def export(orders, columns, separator=","):
    """``columns`` is "Name=cell;...". A cell ending in ^ stands on an order's first line only."""
    names, cells = zip(*(column.split("=") for column in columns.split(";")), strict=True)
    rows = [names]
    for one in orders:
        for position, sku in enumerate(one.skus, 1):
            facts = {
                "order": one.number, "person": one.person, "t": one.time, "sku": sku,
                "line": len(rows), "position": position, "title": f"Mug, size {sku[3:]}",
                "email": f"c{one.person}@example.com", "device": f"{one.person}-{one.number % 3}",
                "small": one.number % 5 + 1, "large": one.number * 37 % 91 + 1,
                "account": one.person * (one.number % 3 > 0), "flag": int(one.is_cancelled),
            }  # fmt: skip
            kept = (cell.split("/?")[-one.is_cancelled] for cell in cells)
            filled = ("" if c.endswith("^") and position > 1 else c.rstrip("^") for c in kept)
            rows.append([cell.format(**facts) for cell in filled])
    return as_csv(rows, separator)


def assert_same(found, orders, *, has_dates=True):
    """The same pairs, whatever the customers are called, and the same first and last day."""
    bought = {}
    for one in orders:
        bought.setdefault(one.person, set()).update(one.skus)
    items = found.item_ids[found.items]
    read = [sorted(items.filter(found.users == user)) for user in range(len(found.user_ids))]
    assert (found.feedback, sorted(read)) == ("events", sorted(map(sorted, bought.values())))
    if has_dates:
        shown = inspect(found)
        days = [str(one.time.date()) for one in (orders[0], orders[-1])]
        assert [shown.first[:10], shown.last[:10]] == days


# "a/?b" is b in a cancelled order.
EXPORTS = {
    "Shopify": "Name=#{order};Email={email};Financial Status=paid^/?voided^;Paid at={t:%F %T}^;"
    "Accepts Marketing=no^;Total=9.50^;Created at={t:%F %T} +0000;Lineitem quantity={small};"
    'Lineitem name={title};Lineitem price=4.5;Lineitem sku={sku};Notes=Ring,\n# 2 "B"^;'
    "Lineitem fulfillment status=pending;Billing Name=A Buyer^;Refunded Amount=0.00^;Id=5{order}^",
    "Shopify, cancelled though paid": "Name=# {order};Email={email}^;Financial Status=paid^;"
    "Created at={t:%F %T}^;Lineitem name={title};Lineitem sku={sku};Cancelled at=/?{t:%F}^",
    "WooCommerce": "Order Number={order};Order Status=wc-completed/?wc-failed;"
    "Order Date={t:%F %R};Customer Note=;Customer ID={account};Email (Billing)={email};SKU={sku};"
    "Item #={position};Item Name={title};Quantity (- Refund)={small};Item Cost={large}",
    "Magento": "item_id={line};increment_id=000{order};customer_id={person};state=complete;"
    "customer_email={email};product_id={sku};qty_ordered=2.0000;qty_refunded=0/?2.0000;"
    "weight=0;created_at={t:%b %d, %Y %I:%M:%S %p};updated_at=2025-01-01",
    "Amazon": "amazon-order-id=1-{order};order-item-id={line};purchase-date={t:%FT%T}+00:00;"
    "last-updated-date=2025-01-01;buyer-email={email};buyer-name=A Buyer;product-name={title};"
    "sku={sku};asin=B{sku};item-status=Shipped/?Cancelled;quantity-purchased=1;ship-state=CA",
    "SAP": "Sales Document={order};Item={position}0;Sold-To Party=000{person};Material={sku};"
    "Document Date={t:%d.%m.%Y};Order Quantity=1,000/?1,000-;Net Value=12,50",
    "SAP tables": "VBELN={order};POSNR={position}0;KUNNR={person};MATNR={sku};ERDAT={t:%Y%m%d}",
    "Oracle": "ORDER_NO={order};ITEM_NO={position};CUST_NO={person};SKU={sku};RATE={small};"
    "ORDER_DATE={t:%d-%b-%y %I.%M.%S.000000 %p};IS_CANCELLED=N/?Y",
    "Odoo": "Order Reference=S{order}^;Customer=Firm {person}^;Order Date={t:%F %T}^;"
    "Status=Sales Order^/?Cancelled^;Order Lines/Product={sku};Order Lines/Quantity=1.0",
    "a report with no order number": "Date={t:%m/%d/%y}^;Customer={person}^;Product={sku}",
    "Square": "Date={t:%F};Time={t:%T};Item={title};SKU={sku};Qty=1;Transaction ID=t{order};"
    "Event Type=Payment/?Refund;Customer ID={person};Customer Name=A Buyer",
    "German": "Bestell-Nr.={order};Kunden-Nr.={person};Artikelbezeichnung={title};Art.-Nr.={sku};"
    "Bestelldatum={t:%d.%m.%y %R};Stück=1;Bestellstatus=versandt/?Storniert;Lieferdatum=1.1.25",
    "French": "N° de commande={order};Code client={person};Référence produit={sku};Note={small};"
    "Date de commande={t:%d/%m/%Y %Hh%M};Quantité=2;Statut=Livrée/?Annulée",
    "Spanish": "Nº pedido={order};ID de cliente={person};Código de artículo={sku};Cantidad=1;"
    "Fecha del pedido={t:%d-%m-%Y};Estado=Parcialmente reembolsado/?Reembolsado",
    "an ID for each order": "order_id={order};customer_id=x{order};email={email};sku={sku};"
    "date={t:%F}",
    "a row number": "user_id={line};Email={email};item={sku};when={t:%a %b %d %T UTC %Y}",
    "a device": "device_id={device};session_id={order};member_no={person};sku={sku};ts={t:%F}",
    "a name beside an email": "Customer=A Buyer;E-Mail={email};Product={sku};Date={t:%d %B %Y}",
    "a line's ID": "item_id={line};customer={person};product={sku};date={t:%F}",
    "amounts": "customer_id={person};item_id={sku};timestamp={t:%F};value={large}",
    "small prices": "customer={person};sku={sku};order_date={t:%d%b%Y:%T};rate={small}.50",
    "weights": "user={person};item={sku};time={t:%F};weight=0.5/?-1",
    "parts of a date": "user={person};item={sku};date={t:%F};day_of_week={small};hour={small}",
    "WooCommerce's line items": "order_id={order};customer_id={account};customer_email={email};"
    "date={t:%F};line_item_1=name:{title}|product_id:{sku}|quantity:{small};line_item_2=",
    "a hashed email": "customer_id=g{order};email_sha256=h{person};sku={sku};date={t:%Y%m%d%H%M}",
    "a customer's own dates": "Membership No={person};Design ID={sku};DOB=1980-01-0{small};"
    "Customer Created At=2020-01-0{small};Last Login Date=2025-01-0{small};Purchased={t:%F}",
    "Shopify, never paid": "Name=#{order};Email={email};Financial Status=paid^/?expired^;"
    "Created at={t:%F};Lineitem name={title};Lineitem sku={sku}",
    "PrestaShop": "id_order={order};id_customer={person};date_add={t:%F %T};product_id={sku};"
    "product_quantity=2;product_quantity_refunded=0/?2",
    "a join": "orders.id={order};orders.customer_id={person};orders.created_at={t:%F %T};"
    "order_items.id={line};order_items.product_id={sku}",
    "a warehouse": "fk_order={order};fk_customer={person};fk_product={sku};OrderDateKey={t:%Y%m%d}",
    "a pivot table": "Customer={person};Product={sku};Date={t:%d-%b-%Y %T};Sum of Quantity=1/?0",
    "a date on every line": "Order No={order}^;Customer={person}^;Date={t:%F};Item={sku}",
    "Spanish units": "Cód. Cliente={person};Fecha={t:%d/%m/%Y};Cód. Artículo={sku};Uds.=1/?-1",
    "French units": "N° Client={person};Date={t:%d/%m/%Y};Réf. article={sku};Qté facturée=1/?-1",
    "parts of a date alone": "user={person};item={sku};Year={t:%Y};Month={t:%m};Day={t:%-d}",
}
BOUGHT = "order_id={order};customer_id={person};date={t:%d.%m.%Y %H.%M};"
EXPORTS |= {
    more: f"{BOUGHT}Product Name={{sku}};{more}"
    for more in (
        *("Reference=R{order}", "Items={small}", "Material=M{position}", "score={large};qty=1"),
        *("Payment=Paid/?Refunded", "Situación=Servido/?Anulado", "Estado=Pagado/?Rechazado"),
        *("Storniert am=/?1.1.2024", "Date d'annulation=/?1/1/2024", "Cancelado=No/?Sí"),
        *("returned=Not Returned/?Returned", "cancelled=0,00/?1,00", "Refund=$0.00/?$3.00"),
        *("refund_date=0000-00-00 00:00:00/?2024-01-01", "Unit Price=3;Line Total=3/?-3"),
        *("refund_status=Refund denied", "email_status=failed;customer_state=Cancelled"),
    )
}


def counted(orders, columns):
    return [one for one in orders if not (one.is_cancelled and "/?" in columns)]


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_reads_back(name, write):
    draw = random.Random(name)
    for seed in range(2):
        orders, columns = random_orders(seed), EXPORTS[name].split(";")
        if seed:
            draw.shuffle(columns)
        text = export(orders, ";".join(columns), draw.choice(",;\t") if seed else ",")
        found = read_ratings(write(text.encode(draw.choice(["utf-8", "utf-8-sig", "utf-16"]))))
        assert_same(found, counted(orders, EXPORTS[name]))
        left_out = sum(len(one.skus) for one in orders if one not in counted(orders, EXPORTS[name]))
        assert sum(inspect(found).dropped.values()) == left_out


FOOTERS = ["(9 rows)", "\n(9 rows affected)\n\nCompletion time: 10:00", "+----+\n9 rows in set"]


@pytest.mark.slow
@pytest.mark.parametrize("footer", [*FOOTERS, "\n9,record(s) downloaded\nSeller ID : ash"])
def test_a_footer_is_no_row(footer, write, refusal, small_blocks):
    orders = random_orders(0)
    text = export(orders, BOUGHT + "sku={sku}")
    found = read_ratings(write(text + footer))
    assert_same(found, orders)
    assert "below the table" in " ".join(found.notes)
    rows = text.partition("\n")[2]
    for cut in (text + "1051,7", f"{text}{footer}\n{rows}"):
        assert "but the table has 4 columns" in refusal(cut)


def test_a_table_in_a_box(write):
    orders, rule = random_orders(0), "+-----+-----+\n"
    header, *rows = export(orders, BOUGHT + "sku={sku}", "|").splitlines()
    boxed = [rule, f"| {header} |\n", rule, *(f"| {row} |\n" for row in rows), rule]
    assert_same(read_ratings(write("".join(boxed))), orders)


def test_a_guest_is_not_the_customer_above():
    rows = {"order": [1, None, None], "customer": ["a", None, None], "item": [*"xyz"]}
    log = read_ratings(rows | {"date": ["2024-01-01", "2024-01-01", "2024-01-02"]})
    assert log.item_ids.to_list() == ["x", "y"]


@pytest.mark.parametrize(
    "columns",
    [
        "product_handle={sku};rating={small};title=Good {small};email={email}",
        "review_id={line};sku={sku};title=Good;customer_id={person};value={small}",
    ],
)
def test_a_shops_reviews_are_ratings(columns, write):
    found = read_ratings(write(export(random_orders(0), columns)))
    assert (found.feedback, len(found.item_ids), found.scale) == ("ratings", 15, (1, 5))


def test_an_order_may_straddle_two_blocks(write, small_blocks):
    orders, columns = random_orders(0), EXPORTS["Shopify"]
    assert_same(read_ratings(write(export(orders, columns))), counted(orders, columns))


def padded(cells):
    return [*cells, "", "", "", ""][:4]


BASKETS = {
    **{
        f"{mark!r} under {name}": ([name], lambda skus, mark=mark: [mark.join(skus)])
        for mark in ("|", ";", ", ", "\n")
        for name in ("items", "sku")
    },
    "spaces": (["skus"], lambda skus: [" ".join(skus)]),
    "quantities": (["Products"], lambda skus: [", ".join(f"2 x {sku}" for sku in skus)]),
    "Python": (["basket"], lambda skus: [str(skus)]),
    "JSON": (["cart"], lambda skus: [json.dumps(skus)]),
    "SQL": (["product_ids"], lambda skus: ["{" + ",".join(skus) + "}"]),
    "keys": (
        ["Product Details"],
        lambda skus: ["|".join(f"Product ID: {sku}, Product Qty: 1" for sku in skus)],
    ),
    "unquoted": (["items"], lambda skus: skus),
    "numbered": ([f"line_item_{n}" for n in range(1, 5)], padded),
    "numbered, with quantities": (
        [f"Product Item {n} {part}" for part in ("SKU", "Qty") for n in range(1, 5)],
        lambda skus: padded(skus) + padded("1" * len(skus)),
    ),
}


@pytest.mark.parametrize("name", BASKETS)
@pytest.mark.parametrize("has_customers", [True, False])
def test_baskets_read_back(name, has_customers, write):
    orders, (header, cells) = random_orders(len(name)), BASKETS[name]
    if not has_customers:
        orders = [Order(n, n, one.time, one.skus, False) for n, one in enumerate(orders)]
    rows = [[f"C{one.person}", one.time.date(), *cells(one.skus)] for one in orders]
    rows = [row[not has_customers :] for row in [["customer", "date", *header], *rows]]
    found = read_ratings(write(as_csv(rows)))
    assert_same(found, orders)
    assert found.baskets is not None or not has_customers
    assert ("a basket is what is protected" in " ".join(found.notes)) != has_customers


@pytest.mark.slow
@pytest.mark.parametrize("separator", ",;\t |")
@pytest.mark.parametrize("fill", [list, padded])
def test_one_basket_a_line(separator, fill, write):
    orders = [Order(n, n, one.time, one.skus, False) for n, one in enumerate(random_orders(0))]
    found = read_ratings(write(as_csv((fill(one.skus) for one in orders), separator)))
    assert_same(found, orders, has_dates=False)
    assert "50 baskets" in inspect(found).understood[0]


def test_lines_that_begin_with_their_customer(write, refusal):
    orders = random_orders(0)
    text = as_csv([f"C{one.person}", *one.skus] for one in orders)
    assert "--layout user-items" in refusal(text)
    assert_same(read_ratings(write(text), layout="user-items"), orders, has_dates=False)


@pytest.mark.parametrize("title", ["Mug, size {}", "Shirt | {}", "Godfather {}, The"])
def test_the_parts_of_a_name_are_no_basket(title):
    items = [title.format(n % 9) for n in range(40)]
    assert set(read_ratings({"user": [n % 7 for n in range(40)], "item": items}).item_ids) == {
        *items
    }


@pytest.mark.parametrize(
    ("columns", "candidates"),
    [
        ("customer_id={device};email={email}", "'customer_id', 'email'"),
        ("user_id={device};customer_id={person}", "'user_id', 'customer_id'"),
        ("customer_id=x{order};customer_name=Ann {person}", "'customer_id', 'customer_name'"),
        ("visitor_id={device};party_key={person}", "'visitor_id', 'party_key'"),
        ("visitor_id={device};who={email}", "'visitor_id', 'who'"),
        ("visitor_id={device};email=/?{email}", "'visitor_id', 'email'"),
        ("User=clerk{small};Customer=Ann B{person}", "'User', 'Customer'"),
        ("User ID={small};Email={email}", "'User ID', 'Email'"),
        ("Account No=400{small};Customer Name=Ann B{person}", "'Account No', 'Customer Name'"),
        ("customer_id={account};customer_name=Ann B{person}", "'customer_id', 'customer_name'"),
        ("customer_id=x{order};Ship To Email={email}", "'customer_id', 'Ship To Email'"),
        ("Company=Firm {person}", "'Company', 'order'"),
    ],
)
def test_an_unclear_person_is_refused(columns, candidates, refusal):
    assert candidates in refusal(export(random_orders(0), f"order={{order}};sku={{sku}};{columns}"))


def test_a_lines_id_beside_an_unknown_column_is_refused(refusal):
    text = export(random_orders(0), BOUGHT + "item_id={line};Model={sku}")
    assert "'item_id', 'Model'" in refusal(text)


@pytest.mark.parametrize("more", ["", ";customer_id=", ";status=paid^/?cancelled^"])
def test_order_lines_with_no_customer_are_baskets(more, write):
    orders = [replace(one, person=one.number) for one in random_orders(0)]
    found = read_ratings(write(export(orders, "order_id={order};sku={sku};date={t:%F}" + more)))
    assert_same(found, counted(orders, more))
    assert "a basket is what is protected" in " ".join(found.notes)


@pytest.mark.parametrize("title", ["Baskets of March\n", "Till 4, March\nExport\n\n", "Sales,,,\n"])
@pytest.mark.parametrize("layout", [None, "baskets"])
def test_a_title_is_no_basket(title, layout, write):
    orders = random_orders(0)
    for rows in ([one.skus for one in orders], [[7, *range(n, n + n % 4)] for n in range(9, 20)]):
        if layout or len(rows) == len(orders):
            found = read_ratings(write(title + as_csv(rows)), layout=layout)
            assert (len(found.user_ids), len(found)) == (len(rows), sum(map(len, rows)))


@pytest.mark.parametrize("separator", ", ")
@pytest.mark.parametrize("title", ["Baskets of March, 2024\n", "Export\n\n"])
@pytest.mark.parametrize("rare", [False, True])
def test_a_title_above_few_baskets_or_rare_items(separator, title, rare, write):
    rows = [one.skus for one in random_orders(0)[:20]] + [["X-1"], ["X-2"]] * rare
    found = read_ratings(write(title + as_csv(rows, separator)))
    assert (len(found.user_ids), len(found)) == (len(rows), sum(map(len, rows)))


def test_a_first_line_that_may_be_either_is_named(write):
    text = "jam\n" + "milk\nmilk,tea\ntea,oil,milk\n" * 5 + "rice\nsalt\n"
    assert "If it is a title, pass --header" in " ".join(read_ratings(write(text)).notes)
    assert "jam" not in read_ratings(write(text), header=True, layout="baskets").item_ids


def test_quantities_set_apart_names_that_hold_commas():
    cells = ["1 x Mug, red, 2 x Cap", "1 x Mug, red", "1 x Cap, 1 x Mug, red"]
    found = read_ratings({"customer": [1, 2, 3], "Product(s)": cells})
    assert found.item_ids.to_list() == ["Cap", "Mug, red"]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Product(s)", ["1\u00d7 Mug, 2\u00d7 Cap", "3\u00d7 Mug"]),
        ("items", ["Mug|2 x Cap", "Cap|Mug x2"]),
        ("line_items", ["name:A|sku:Mug|total:1;name:B|sku:Cap|total:2", "name:A|sku:Mug|total:3"]),
        ("sku", ["Mug", "Cap"] * 50 + ["Mug|Cap"]),
    ],
)
def test_what_stands_around_a_baskets_items(name, cells):
    assert list(read_ratings({"customer": range(len(cells)), name: cells}).item_ids) == [
        "Cap",
        "Mug",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "form",
    [
        "%m/%d/%Y %H:%M",
        "%-m/%-d/%Y %-I:%M:%S %p",
        "%d.%m.%Y %T",
        "%d-%b-%Y %T",
        "%b %d, %Y %I:%M %p",
    ],
)
def test_times_stay_right_once_their_order_is_settled(form, write, small_blocks):
    orders = random_orders(0)
    text = export(orders, f"user={{line}};item={{sku}};date={{t:{form}}}")
    times = [one.time.timestamp() for one in orders for _ in one.skus]
    assert sorted(read_ratings(write(text)).times) == times


def test_one_order_for_each_customer_gets_a_warning(write):
    text = export(random_orders(0), "order_id={order};customer_id=x{order};sku={sku}")
    assert [one.code for one in read_ratings(write(text)).findings] == ["users-are-visits"]


def test_an_email_is_one_person_in_any_case():
    log = read_ratings({"email": ["Ann@x.org", "ann@x.org", "Bo@x.org"], "sku": ["a", "b", "a"]})
    assert log.user_ids.to_list() == ["Bo@x.org", "ann@x.org"]


@pytest.mark.parametrize(
    "header",
    [
        "Käufer;Artikel;Stück",
        "Nº cliente;Producto;Cantidad",
        "Numéro client;Référence;Quantité",
        "Código cliente;Artículo;Cantidad",
    ],
)
def test_a_header_from_excel_above_numbers(header, write):
    rows = "".join(f"\n{n};{n % 53};{n % 3}" for n in range(3000))
    assert len(read_ratings(write((header + rows).encode("cp1252")))) == 2000


def test_a_kind_of_product_is_no_status():
    kinds = ["Noise cancelling", "Trash bags", "Azúcar granulado", "Returnable"]
    assert len(read_ratings({"user": [1] * 4, "item": list("abcd"), "type": kinds})) == 4


def test_a_lines_own_status_stays_its_own():
    rows = {"order": [1, 1, 2, 2], "user": [1, 1, 2, 2], "item": list("abcd")}
    log = read_ratings(rows | {"line_status": ["returned", None, None, "returned"]})
    assert log.item_ids.to_list() == ["b", "c"]


@pytest.mark.parametrize(
    ("cells", "first", "last"),
    [
        (["28-12-23", "02-01-24"], "2023-12-28", "2024-01-02"),
        (["12/28/23", "1/2/24"], "2023-12-28", "2024-01-02"),
        ([f"23-12-{day}" for day in range(20, 29)], "2023-12-20", "2023-12-28"),
        (["01.02.2024", "03.04.2024"], "2024-02-01", "2024-04-03"),
        (["01-OCT-2024", "30SEP2024"], "2024-09-30", "2024-10-01"),
        (["3. März 2024", "mardi 5 déc. 2023", "1 de enero de 2024"], "2023-12-05", "2024-03-03"),
        (["Feb-13-24", "March 1st, 2024"], "2024-02-13", "2024-03-01"),
        (["45292", "13/01/2024", "2024-01-20", "NULL"], "2024-01-01", "2024-01-20"),
        (["2024/1/2", "2024年2月13日"], "2024-01-02", "2024-02-13"),
        (["31012024", "1022024"], "2024-01-31", "2024-02-01"),
        (["2024-01", "2024-03"], "2024-01-01", "2024-03-01"),
        (
            ["2024-01-02 10:00:00 CET", "2024-07-02 10:00 CEST"],
            "2024-01-02T09:00:00Z",
            "2024-07-02T08:00:00Z",
        ),
        (
            ["2024-01-02 10:00:00", "2024-01-03T10:00:00.5-05:30", "2024-01-03"],
            "2024-01-02T10:00:00Z",
            "2024-01-03T15:30:00Z",
        ),
        (
            ["1/13/2024 12:05 AM", "Sun Jan 14 2024 17:41:00 GMT+0100 (Central European Time)"],
            "2024-01-13T00:05:00Z",
            "2024-01-14T16:41:00Z",
        ),
    ],
)
def test_dates(cells, first, last):
    found = inspect({"user": range(len(cells)), "item": ["a"] * len(cells), "date": cells})
    assert (found.to_dict()["first"], found.to_dict()["last"]) == (first, last)


def test_a_log_stops_at_doubtful_dates(write, refusal):
    text = "user,item,date\n1,a,01/02/2024\n1,b,03/04/2024\n"
    assert "--date-order dmy or --date-order mdy" in refusal(text)
    assert inspect(write(text), date_order="mdy").last == "2024-03-04"
    for late in ("soon", "31/02/2024"):
        assert f"line 4 holds no time like the others: '{late}'" in refusal(f"{text}2,a,{late}\n")
    assert "line 5" in refusal(f"{text}2,a,13/01/2024\n2,b,01/13/2024\n")
    assert read_ratings(write(text), time_column="none").times is None


@pytest.mark.parametrize(
    "text",
    [
        "item_id:token user_id:token rating:float\nred mug\t1\t5\ncap\t2\t3\n",
        "item_id:token user_id:token rating:float\nmug\t1\t5\ncap\t2\t3\n",
        "User_ID,Anime_ID,Feedback\n1,mug,5\n2,cap,3\n",
        "UserID,WineID,Feedback\n1,mug,5\n2,cap,3\n",
        "película;usuario;puntuación\nmug;1;5\ncap;2;3\n",
        "item_1,user_1,5\nitem_2,user_2,3\n",
        "5,item_1,user_1\n3,item_2,user_2\n",
    ],
)
def test_simple_ratings(text, write):
    found = read_ratings(write(text))
    assert ([one[-1] for one in found.user_ids], found.values.tolist()) == (["1", "2"], [5, 3])


@pytest.mark.parametrize(("start", "mark"), [("", "\t"), ("sep=;\n", ";")])
def test_baskets_of_items_with_spaces(start, mark, write):
    rows = [[sku.replace("-", " ") for sku in one.skus] for one in random_orders(0)]
    assert len(read_ratings(write(start + as_csv(rows, mark)))) == sum(map(len, rows))


@pytest.mark.parametrize("header", ["", "user\titem\n"])
def test_items_with_spaces_between_tabs(header, write):
    found = read_ratings(write(header + "1\tred mug\n1\tblue cap\n2\tred mug\n"))
    assert found.item_ids.to_list() == ["blue cap", "red mug"]


@pytest.mark.parametrize("command", ["inspect", "pilot open"])
def test_what_was_read_is_shown(command, write, cli, tmp_path):
    orders = [replace(one, person=one.person + n) for n in (0, 20) for one in random_orders(0)]
    site = ["--site", tmp_path / "s", "--name", "Ash", "--max-epsilon", 10, "--out", tmp_path / "c"]
    path = write(export(orders, EXPORTS["German"]))
    shown = cli.text(*command.split(), path, *site * (command != "inspect"))
    for part in ("ID in 'Kunden-Nr.'", "ID in 'Art.-Nr.'", "2023-12-20 to 2024-02-07", "cancelled"):
        assert part in shown


PRODUCTS = 'ID,Title,Body,Variant SKU\n1,Mug,"<p>\n# new, ""red""</p>",A\n2,Cap,,B\n,,,\n3,Hat,,C\n'


def test_a_catalogues_column_follows_only_a_clear_majority(write):
    def column(*items):
        log = read_ratings({"user": range(len(items)), "item": items})
        return read_catalogue(write(PRODUCTS), log=log)

    assert read_catalogue(write(PRODUCTS)) == column(*"AAAAAB1") == column(*"XXXXX") == [*"ABC"]
    assert column(*["Mug"] * 9, "X") == ["Cap", "Hat", "Mug"]
    for unclear in (["Mug"] * 3 + ["X"] * 7, ["Mug"] * 8 + ["A"] * 2):
        with pytest.raises(ColgameError, match="'Variant SKU', 'Title'"):
            column(*unclear)


@pytest.mark.parametrize("other", ["customer_id", "Email", "order_id"])
def test_a_log_is_no_catalogue(other, write):
    with pytest.raises(ColgameError, match="this is a log"):
        read_catalogue(write(f"{other},sku\n1,A\n1,B\n"))


def test_an_ids_spelling_depends_on_no_other_row():
    for other in ("8.0", "8.5", "x"):
        assert "7" in read_ratings({"user": [1, 2], "item": ["7.0", other]}).item_ids


def test_a_maps_titles_are_no_partys_ids(write):
    found = read_item_map(write("our_sku,Product name,their_sku\n1,Mug,7\n2,Cap,8\n"))
    assert found.entries.rows() == [("1", "7"), ("2", "8")]


def test_a_map_that_lost_its_zeros_still_matches():
    pairs = read_item_map({"ours": ["41", "5", "05", "6"], "theirs": ["7", "8", "08", "9"]})
    found = translate(
        pairs, pl.Series(["007", "08", "8", "9"]), pl.Series(["0041", "05", "5", "6"])
    )
    assert found.ids.to_list() == ["0041", "05", "5", "6"]


def test_the_collected_exports(cli, tmp_path, monkeypatch):
    folder = Path(os.environ.get("COLGAME_DATA", "absent")).parent / "cases" / "exports"
    if not folder.is_dir():
        pytest.skip("needs cases/exports beside COLGAME_DATA")
    monkeypatch.chdir(folder)
    for number, case in enumerate(json.loads(Path("expected.json").read_text())):
        scratch = {word: tmp_path / f"{word}{number}" for word in ("SITE", "OUT")}
        found = cli.json(*(scratch.get(word, word) for word in case["args"]))
        assert {key: found[key] for key in case["expect"]} == case["expect"], case["file"]
