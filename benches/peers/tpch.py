"""Run five queries of TPC-H here, in DuckDB and in Polars, and check that the rows are DuckDB's."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import measure
import polars as pl

WORKERS = 2
TABLES = ["lineitem", "orders", "customer", "supplier", "nation", "region"]
Rows = list[tuple[Any, ...]]

NET = "l_extendedprice * (1 - l_discount)"
SQL = {
    1: f"""select l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum({NET}),
           sum({NET} * (1 + l_tax)), avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
           from lineitem where l_shipdate <= date '1998-09-02' group by all order by 1, 2""",
    3: f"""select l_orderkey, sum({NET}), o_orderdate, o_shippriority from customer, orders, lineitem
           where c_mktsegment = 'BUILDING' and c_custkey = o_custkey and l_orderkey = o_orderkey
           and o_orderdate < date '1995-03-15' and l_shipdate > date '1995-03-15'
           group by all order by 2 desc, 3 limit 10""",
    5: f"""select n_name, sum({NET}) from customer, orders, lineitem, supplier, nation, region
           where c_custkey = o_custkey and l_orderkey = o_orderkey and l_suppkey = s_suppkey
           and c_nationkey = s_nationkey and s_nationkey = n_nationkey and n_regionkey = r_regionkey
           and r_name = 'ASIA' and o_orderdate >= date '1994-01-01' and o_orderdate < date '1995-01-01'
           group by all order by 2 desc""",
    6: """select sum(l_extendedprice * l_discount) from lineitem
          where l_shipdate >= date '1994-01-01' and l_shipdate < date '1995-01-01'
          and l_discount between 0.05 and 0.07 and l_quantity < 24""",
    12: """select l_shipmode, count_if(o_orderpriority in ('1-URGENT', '2-HIGH')),
           count_if(o_orderpriority not in ('1-URGENT', '2-HIGH')) from orders, lineitem
           where o_orderkey = l_orderkey and l_shipmode in ('MAIL', 'SHIP') and l_commitdate < l_receiptdate
           and l_shipdate < l_commitdate and l_receiptdate >= date '1994-01-01'
           and l_receiptdate < date '1995-01-01' group by all order by 1""",
}


def polars_plan(query: int, data: Path) -> pl.LazyFrame:
    items, orders, customers, suppliers, nations, regions = (pl.scan_parquet(data / f"{it}.parquet") for it in TABLES)
    c = pl.col
    net = c("l_extendedprice") * (1 - c("l_discount"))

    def in_1994(name: str) -> pl.Expr:
        return c(name).is_between(date(1994, 1, 1), date(1995, 1, 1), closed="left")

    if query == 1:
        totals = [c("l_quantity"), c("l_extendedprice"), net, net * (1 + c("l_tax"))]
        means = [c("l_quantity"), c("l_extendedprice"), c("l_discount")]
        values = [it.sum() for it in totals] + [it.mean() for it in means] + [pl.len()]
        groups = items.filter(c("l_shipdate") <= date(1998, 9, 2)).group_by("l_returnflag", "l_linestatus")
        return groups.agg(it.alias(str(at)) for at, it in enumerate(values)).sort("l_returnflag", "l_linestatus")
    if query == 3:
        day = date(1995, 3, 15)
        return (
            customers.filter(c("c_mktsegment") == "BUILDING")
            .join(orders.filter(c("o_orderdate") < day), left_on="c_custkey", right_on="o_custkey")
            .join(items.filter(c("l_shipdate") > day), left_on="o_orderkey", right_on="l_orderkey")
            .group_by("o_orderkey", "o_orderdate", "o_shippriority")
            .agg(revenue=net.sum())
            .select("o_orderkey", "revenue", "o_orderdate", "o_shippriority")
            .sort("revenue", "o_orderdate", descending=[True, False])
            .head(10)
        )
    if query == 5:
        return (
            regions.filter(c("r_name") == "ASIA")
            .join(nations, left_on="r_regionkey", right_on="n_regionkey")
            .join(customers, left_on="n_nationkey", right_on="c_nationkey")
            .join(orders.filter(in_1994("o_orderdate")), left_on="c_custkey", right_on="o_custkey")
            .join(items, left_on="o_orderkey", right_on="l_orderkey")
            .join(suppliers, left_on=["l_suppkey", "n_nationkey"], right_on=["s_suppkey", "s_nationkey"])
            .group_by("n_name")
            .agg(revenue=net.sum())
            .sort("revenue", descending=True)
        )
    if query == 6:
        chosen = items.filter(in_1994("l_shipdate"), c("l_discount").is_between(0.05, 0.07), c("l_quantity") < 24)
        return chosen.select((c("l_extendedprice") * c("l_discount")).sum())
    late = c("l_commitdate") < c("l_receiptdate"), c("l_shipdate") < c("l_commitdate")
    is_high = c("o_orderpriority").is_in(["1-URGENT", "2-HIGH"])
    return (
        items.filter(*late, in_1994("l_receiptdate"), c("l_shipmode").is_in(["MAIL", "SHIP"]))
        .join(orders, left_on="l_orderkey", right_on="o_orderkey")
        .group_by("l_shipmode")
        .agg(high=is_high.sum(), low=(~is_high).sum())
        .sort("l_shipmode")
    )


def timed(work: Callable[[], Rows]) -> tuple[float, Rows]:
    start = time.perf_counter()
    rows = work()
    return time.perf_counter() - start, rows


def with_duckdb(query: int, data: Path) -> tuple[float, Rows]:
    db = duckdb.connect(config={"threads": WORKERS})
    for table in TABLES:
        db.read_parquet(str(data / f"{table}.parquet")).create_view(table)
    return timed(lambda: db.execute(SQL[query]).fetchall())


def with_polars(query: int, data: Path) -> tuple[float, Rows]:
    return timed(lambda: polars_plan(query, data).collect(engine="streaming").rows())


def with_patchframe(program: Path, query: int, data: Path) -> tuple[float, Rows]:
    seconds, *lines = ours(program, str(query), str(data)).splitlines()
    return float(seconds), [tuple(json.loads(line).values()) for line in lines]


def ours(program: Path, *arguments: str) -> str:
    return subprocess.run([program, *arguments], stdout=subprocess.PIPE, text=True, check=True).stdout


def agree(found: Rows, expected: Rows) -> bool:
    """Totals of floats depend on the order of adding, so they are compared to nine digits."""

    def same(a: object, b: object) -> bool:
        if isinstance(a, float) and isinstance(b, float):
            return math.isclose(a, b, rel_tol=1e-9)
        return str(a) == str(b)

    shapes_agree = [len(row) for row in found] == [len(row) for row in expected]
    return shapes_agree and all(all(map(same, a, b)) for a, b in zip(found, expected, strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of tables, written on first use")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--ours", type=Path, help="the product's `tpch` program; default: build it")
    args = parser.parse_args()
    program = args.ours or measure.build("tpch", "query")
    # Polars reads this when it first needs its threads.
    os.environ["POLARS_MAX_THREADS"] = str(WORKERS)
    data = args.data / f"tpch-{args.scale:g}"
    if not (data / "region.parquet").exists():
        ours(program, "generate", str(data), str(args.scale))
    engines: dict[str, Callable[[int, Path], tuple[float, Rows]]] = {
        "duckdb": with_duckdb,
        "polars": with_polars,
        "patchframe": partial(with_patchframe, program),
    }
    all_agree = True
    for query in SQL:
        runs = [{name: run(query, data) for name, run in engines.items()} for _ in range(args.rounds)]
        times = [f"{name} {statistics.median(each[name][0] for each in runs):.3f} s" for name in engines]
        wrong = sorted({name for each in runs for name in engines if not agree(each[name][1], each["duckdb"][1])})
        print(f"query {query}: {', '.join(times)}; " + (f"ANSWERS DIFFER {wrong}" if wrong else "same rows"))
        all_agree &= not wrong
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
