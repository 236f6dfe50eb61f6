"""Write the tutorial's made-up data into the current folder: two shops' logs and their items."""

import polars as pl

from colgame.data.synthetic import synthetic_events

log = synthetic_events(users=42_000, items=800, events=280_000)
orders = pl.DataFrame(
    {
        "customer": log.user_ids.gather(log.users),
        "product": log.item_ids.gather(log.items),
        "ordered_at": pl.from_epoch(pl.Series(log.times)),
    }
)
is_small = pl.Series(log.users % 21 == 0)
orders.filter(is_small).sort("ordered_at").write_csv("ash.csv")
orders.filter(~is_small).sort("ordered_at").write_csv("birch.csv")
unsold = [f"i{number}" for number in range(800, 900)]
pl.DataFrame({"product": [*log.item_ids, *unsold]}).write_csv("items.csv")
print("Wrote ash.csv, birch.csv and items.csv.")
