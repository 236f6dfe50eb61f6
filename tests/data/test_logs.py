"""Logs as shops export them give the right pairs, and say what they left out."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

from colgame import ColgameError, inspect, read_ratings
from colgame.data.parties import form_parties
from colgame.data.synthetic import synthetic_events

# Each export holds the pairs (1, a), (1, b) and (2, a), among rows that do not count.
PAIRS = [("1", "a", 1), ("1", "b", 1), ("2", "a", 1)]
RETAILROCKET = """timestamp,visitorid,event,itemid,transactionid
1433221332117,1,view,a,
1433221332300,1,addtocart,a,
1433221332900,1,transaction,a,17
1433221333000,1,view,b,
1433221334000,2,view,a,
"""
TIMED = {
    "Retailrocket": RETAILROCKET,
    "GA4": """event_date,event_timestamp,event_name,user_id,user_pseudo_id,item_id,item_name,value
20210131,1612069510766593,page_view,,1,(not set),(not set),
20210131,1612069511766593,view_item,,1,a,Mug,
20210131,1612069512766593,purchase,77,1,b,Cap,59.9
20210131,1612069513766593,add_to_cart,,2,a,Mug,12.25
20210131,1612069514766593,refund,,2,b,Cap,59.9
""",
    "Shopify": """Name,Email,Financial Status,Total,Discount Amount,Created at,\
Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,Notes,Id
#1001,1,paid,30.00,0,2021-03-04 12:00:00 -0500,2,Mug,5.00,a,Ring twice,41
#1001,1,,,,2021-03-04 12:00:00 -0500,1,Cap,20.00,b,,
#1002,2,paid,5.00,0,2021-03-05 09:10:00 -0500,1,Mug,5.00,a,,42
#1003,,paid,5.00,0,2021-03-06 09:10:00 -0500,1,Mug,5.00,a,,43
""",
    "UCI": """InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID,Country
536365,a,MUG,3,12/1/2010 8:26,2.55,1.0,France
536365,b,CAP,5,12/1/2010 8:26,3.39,1.0,France
536366,a,MUG,1,12/13/2010 9:02,2.55,2.0,France
C536379,b,CAP,-1,12/14/2010 9:41,3.39,2.0,France
536414,b,CAP,56,12/14/2010 11:52,0,,France
""",
    "H&M": """t_dat,customer_id,article_id,price,sales_channel_id
2018-09-20,1,a,0.0508,2
2018-09-20,1,b,0.0304,1
2018-09-21,2,a,0.0152,2
""",
    "REES46": """event_time,event_type,product_id,category_id,brand,price,user_id,user_session
2019-10-01 00:00:00 UTC,view,a,21,acme,35.79,1,s1
2019-10-01 00:00:01 UTC,cart,b,20,acme,33.20,1,s1
2019-10-01 00:00:02 UTC,purchase,a,21,acme,35.79,2,s2
2019-10-01 00:00:03 UTC,remove_from_cart,b,20,acme,33.20,2,s2
""",
    "Amazon orders": """Order Date,Purchase Price Per Unit,Quantity,Title,\
ASIN/ISBN (Product Code),Survey ResponseID
2018-12-04,7.98,1.0,a,a,1
2018-12-22,13.99,2.0,b,b,1
2018-12-24,7.98,1.0,a,a,2
""",
    "Taobao": "1,a,2520377,pv,1511544070\n1,b,2520771,buy,1511561733\n2,a,149192,pv,1511572885\n",
    "times, no header": "1,a,1511544070\n1,b,1511561733\n2,a,1511572885\n",
}
UNTIMED = {
    "Instacart": "order_id,product_id,add_to_cart_order,reordered,user_id,order_dow\n"
    "7,a,1,0,1,3\n7,b,2,0,1,3\n8,a,1,1,1,5\n9,a,1,0,2,4\n",
    "a till": "receipt;loyalty_card_no;ean;qty\n7;1;a;2\n7;1;b;1\n8;2;a;1\n9;;b;1\n",
    "pairs": "user,item\n1,a\n1,b\n2,a\nNA,b\nguest,a\n-1,b\n2,\n",
    "pairs, no header": "1\ta\n1\tb\n2\ta\n",
    "quantities like stars": "user,item,quantity\n1,a,5\n1,b,3\n2,a,1\n2,b,0\n",
    "a rate that is a price": "customer,product,qty,rate\n1,a,1,4.25\n1,b,1,3.1\n2,a,1,4.25\n",
    "refunds": "user,item,amount\n1,a,$4\n1,b,$3\n2,a,$4\n2,b,-$3\n2,b,($3)\n",
    "two flags": "user,item,clicked,purchased\n1,a,1,0\n1,b,0,1\n2,a,1,1\n2,b,0,0\n",
    "types by their words": "user,item,type\n1,a,view\n1,b,buy\n2,a,view\n2,b,return\n",
    "traits": "user,item,category_id,weekday\n1,a,1,2\n1,b,2,5\n2,a,1,3\n",
    "all ones": "user,item,rating\n1,a,1\n1,b,1\n2,a,1\n",
    "wide": "user,a,b,c\n1,1,1,0\n2,1,0,0\n",
    "JSON lines": "".join(json.dumps({"user": u, "item": i}) + "\n" for u, i, _ in PAIRS),
}
MIXED = "user,item,event,rating\n2,a,rate,5\n2,b,rate,1\n" + "1,a,view,\n1,b,view,\n" * 9


@pytest.mark.parametrize("name", TIMED | UNTIMED)
def test_exports(name, write, triples):
    events = read_ratings(write((TIMED | UNTIMED)[name]))
    assert (events.feedback, triples(events)) == ("events", PAIRS)
    assert (events.times is not None) == (name in TIMED)


ORDERS = [
    {"customer": {"id": 1, "visits": 3}, "lines": [{"id": 8, "sku": "a", "qty": 2}]},
    {"customer": {"id": 1, "visits": 4}, "lines": [{"id": 9, "sku": "b", "qty": 1}]},
    {"customer": {"id": 2}, "lines": [{"sku": "a", "qty": 1}, {"sku": "b", "qty": -1}]},
    {"customer": None, "lines": []},
]
BASKETS = [{"user": 1, "items": ["a", "b"]}, {"user": 2, "items": ["a"]}]
TRACKED = [
    {"userId": user, "event": "Product Viewed", "properties": {"product_id": item, "price": 4}}
    for user, item, _ in PAIRS
]


@pytest.mark.slow
@pytest.mark.parametrize("records", [ORDERS, BASKETS, TRACKED])
def test_users_and_items_inside_cells(records, write, triples):
    in_csv = pl.DataFrame([{key: json.dumps(cell) for key, cell in r.items()} for r in records])
    in_csv = in_csv.select(pl.all().str.strip_chars('"').replace("null", None)).write_csv()
    for text in ("\n".join(map(json.dumps, records)), json.dumps(records), in_csv):
        assert triples(read_ratings(write(text))) == PAIRS
    assert triples(read_ratings(pl.DataFrame(records))) == PAIRS


def test_ids_in_brackets_stay_ids():
    for ids in (["[1]", "[2]"], ["[REC], 2007", "[REC]"], ["{1:A}", "{2:B}"]):
        assert set(read_ratings({"user": [1, 2], "item": ids}).item_ids) == set(ids)
    rated = read_ratings({"user": [1, 2], "item": ["[1, 2]", "[3, 4]"], "rating": [1, 5]})
    assert rated.item_ids.to_list() == ["[1, 2]", "[3, 4]"]


@pytest.mark.parametrize("header", ["user;item;event;date\n", ""])
def test_a_spreadsheets_days_keep_their_hours(header, write):
    events = read_ratings(write(f"{header}1;a;view;45292,75\n1;b;view;45292,25\n2;a;view;45293\n"))
    assert ((events.times - 1_704_067_200) / 3600).tolist() == [18, 6, 24]  # of 1 January 2024


@pytest.mark.parametrize("around", ["// exported today\n{}", "```json\n{}\n```\n"])
def test_remarks_around_a_json_list(around, write, triples):
    rows = json.dumps([{"user": user, "item": item} for user, item, _ in PAIRS], indent=1)
    assert triples(read_ratings(write(around.format(rows)))) == PAIRS


@pytest.mark.parametrize(
    "source",
    [
        ([0, 0, 1, 1], [0, 1, 0, 0]),
        [(0, 0), (0, 1), (1, 0)],
        np.array([[0, 0], [0, 1], [1, 0]]),
        ([0, 0, 1], [0, 1, 0], ["view", "buy", "view"]),
        scipy.sparse.csr_array(np.array([[1, 1], [1, 0]], bool)),
        pd.DataFrame({"user": [0, 0, 1, None], "item": [0, 1, 0, 1], "qty": [2, 3, 4, 5]}),
        pl.DataFrame({"user": [0, 0, 1, 1], "item": [0, 1, 0, 1], "qty": [2, 3, 4, -5]}),
    ],
)
def test_objects(source, triples):
    assert triples(read_ratings(source)) == [("0", "0", 1), ("0", "1", 1), ("1", "0", 1)]


def test_pattern_matrix(write):
    text = "%%MatrixMarket matrix coordinate pattern general\n9 9 2\n1 2\n3 2\n"
    assert len(read_ratings(write(text))) == 2


@pytest.mark.parametrize("events", ["View=1, transaction=5", {"view": 1, "transaction": 5}])
def test_a_pair_has_its_greatest_weight_and_first_time(events, write):
    log = read_ratings(write(RETAILROCKET), events=events)
    assert log.values.tolist() == [5, 1, 1]
    assert log.times[0] == 1433221332


def test_types_left_out_on_purpose_raise_no_warning(write, triples):
    log = read_ratings(write(RETAILROCKET), events=["transaction"])
    assert triples(log) == PAIRS[:1]
    assert not any(one.is_warning for one in log.findings)


def test_inspect_counts_what_was_dropped(write, cli):
    path = write(TIMED["UCI"])
    found = cli.json("inspect", path)
    assert [found[key] for key in ("feedback", "pairs", "users", "items")] == ["events", 3, 2, 2]
    warnings = {one["code"]: one["message"] for one in found["warnings"]}
    assert "1 with no user, 1 returns" in warnings["rows-dropped"]
    text = cli.text("inspect", write(RETAILROCKET), "--events", "view=2")
    assert "3 distinct pairs" in text
    assert "left out" in text
    assert "rating" not in text


def test_a_mixed_file_says_how_to_get_the_other(write):
    path = write(MIXED)
    rated, events = read_ratings(path), read_ratings(path, feedback="events")
    assert (rated.feedback, len(rated), len(events)) == ("ratings", 2, 4)
    [warning] = [one for one in rated.findings if one.is_warning]
    assert warning.code == "rows-dropped"
    assert "--feedback events" in warning.remedy
    assert "--feedback ratings" in " ".join(events.notes)
    assert len(read_ratings(path, min_rating=4)) == 3


def test_ratings_become_events(ratings_file, small_ratings, triples):
    liked = [(user, item, 1) for user, item, value in triples(small_ratings) if value >= 4]
    for source in (ratings_file, small_ratings):
        assert triples(read_ratings(source, min_rating=4)) == liked
        assert len(read_ratings(source, feedback="events")) == len(small_ratings)


def test_a_label_of_zero_is_no_event(write, triples):
    path = write("user,item,label\n1,a,1\n1,b,1\n2,a,1\n2,b,0\n")
    assert read_ratings(path).feedback == "ratings"
    assert triples(read_ratings(path, feedback="events")) == PAIRS


def test_ratings_beside_a_price_stay_ratings(write):
    path = write("user,item,price,value\n1,a,9.99,4\n2,a,9.99,2\n")
    assert read_ratings(path).values.tolist() == [4, 2]


def test_sessions_are_not_people(write):
    log = read_ratings(write("sessionId;userId;itemId\n1;NA;a\n1;NA;b\n2;NA;a\n3;9;a\n"))
    assert len(log.user_ids) == 3
    assert "users-are-visits" in [one.code for one in log.findings if one.is_warning]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (RETAILROCKET, {"events": "veiw"}, "'veiw' is not known. Did you mean 'view'"),
        (RETAILROCKET, {"events": "view=-1"}, "as in purchase or view=1"),
        (RETAILROCKET, {"events": "view=x"}, "--events: cannot use"),
        (RETAILROCKET, {"events": "view", "feedback": "ratings"}, "Leave one of them out"),
        (RETAILROCKET, {"feedback": "ratings"}, "no rating column"),
        (RETAILROCKET, {"feedback": "event"}, "Did you mean 'events'"),
        (RETAILROCKET, {"min_rating": 4}, "--min-rating needs one column"),
        (UNTIMED["pairs"], {"events": "view"}, "--event-column"),
        ("user,item,rating\n1,a,3\n2,a,4\n", {"min_rating": 5}, "at most 4"),
        ("x,a,view\n" + "1,b,view\n" * 30, {}, "--no-header"),
        ('user;items\n1;["a", "b"]\n2;["a",]\n', {}, "give each item a row of its own"),
        ("order_id,product_id,card_no\n1,a,7\n2,b,7\n3,a,8\n", {}, "'card_no', 'order_id'"),
        ("user,item,qty\n1,a,-1\n,b,2\n", {}, "no event is left of 2 rows"),
        ("".join(f"{n},a,{(1, 1, 2, 24)[n % 4]}\n" for n in range(99)), {}, "--feedback events"),
        ("".join(f"{n},a,{n % 30}.99\n" for n in range(99)), {}, "quantities or prices"),
    ],
)
def test_refusals(content, options, expected, refusal):
    assert expected in refusal(content, **options)


def test_hardly_anyone_has_two_items():
    log = read_ratings(([*range(2000), *range(30)], [n % 7 for n in range(2030)]))
    assert "thin-log" in [one.code for one in inspect(log).findings]
    with pytest.raises(ColgameError, match="30 of 2,000 users have two"):
        form_parties([log])


@pytest.mark.parametrize(
    ("crowds", "rows", "named"),
    [
        (["0"], 300, ["The user ID '0' has 300 of 1,300 events (23%)"]),
        (["till 7", "9999"], 300, ["The user ID '9999' has 300", "One user ID has 300"]),
        (["0"], 30, []),
    ],
)
def test_an_id_that_stands_for_many_people(crowds, rows, named):
    users = [str(1 + n % 100) for n in range(1000)] + crowds * rows
    log = read_ratings({"user": users, "item": [n % 7 for n in range(len(users))]})
    warned = [one for one in log.findings if one.is_warning]
    assert [one.code for one in warned] == ["user-is-a-crowd"] * len(named)
    assert all(map(str.startswith, (one.message for one in warned), named))


@pytest.mark.parametrize(
    ("time", "shown"),
    [
        ("2010-12-01 08:26:00", "2010-12-01 08:26"),
        ("2018-09-20", "2018-09-20"),
        ("1433221332117", "2015-06-02 05:02"),
        ("20210131", "2021-01-31"),
    ],
)
def test_inspect_shows_times_as_dates(time, shown, write):
    later = time[:3] + str(int(time[3]) + 1) + time[4:]
    assert shown in str(inspect(write(f"user,item,timestamp\n1,a,{time}\n1,b,{later}\n")))


def test_twins_are_the_same_people_not_equal_numbers():
    first, other = (synthetic_events(users=900, items=40, events=9000, seed=n) for n in (0, 1))
    assert form_parties([first, other]).twins is None
    assert form_parties([first, first]).twins is not None


def test_online_retail(real_data):
    log = read_ratings(real_data("events/online-retail-events.csv.gz"))
    assert (len(log), len(log.user_ids), len(log.item_ids)) == (266_802, 4339, 3665)
