//! Queries 1, 3, 5, 6 and 12 of TPC-H, with the specification's values for validation.

use crate::tables::{Customer, LineItem, Nation, Order, Region, Supplier};
use patchframe::Date;
use patchframe::prelude::*;
use std::path::Path;

fn scan<S: Load>(data: &Path, table: &str) -> Result<Deferred<S>> {
    S::scan_parquet(data.join(table).with_extension("parquet"))
}

fn net(item: Cols<LineItem>) -> Expr<f64> {
    item.l_extendedprice * (1.0 - item.l_discount)
}

fn year_1994() -> Result<(Date, Date)> {
    Ok((Date::new(1994, 1, 1)?, Date::new(1995, 1, 1)?))
}

pub fn pricing_summary(data: &Path) -> Result<Deferred<Erased>> {
    #[derive(Schema)]
    struct Summary {
        flag: String,
        status: String,
        quantity: f64,
        base_price: f64,
        net_price: f64,
        charge: f64,
        mean_quantity: f64,
        mean_price: f64,
        mean_discount: f64,
        orders: u64,
    }
    let last = Date::new(1998, 9, 2)?;
    scan::<LineItem>(data, "lineitem")?
        .filter(|c| c.l_shipdate.le(last))?
        .group_by(|c| (c.l_returnflag, c.l_linestatus))?
        .agg(|(flag, status), c| Aggs::<Summary> {
            flag,
            status,
            quantity: c.l_quantity.sum(),
            base_price: c.l_extendedprice.sum(),
            net_price: net(c).sum(),
            charge: (net(c) * (1.0 + c.l_tax)).sum(),
            mean_quantity: c.l_quantity.mean(),
            mean_price: c.l_extendedprice.mean(),
            mean_discount: c.l_discount.mean(),
            orders: count(),
        })?
        .sort_by(|c| (c.flag, c.status))?
        .erase()
}

pub fn shipping_priority(data: &Path) -> Result<Deferred<Erased>> {
    #[derive(Schema)]
    struct Unshipped {
        order: i64,
        revenue: f64,
        date: Date,
        priority: i32,
    }
    let day = Date::new(1995, 3, 15)?;
    scan::<Customer>(data, "customer")?
        .filter(|c| c.c_mktsegment.eq("BUILDING"))?
        .joined(&scan::<Order>(data, "orders")?, |c, o| {
            c.c_custkey.eq(o.o_custkey) & o.o_orderdate.lt(day)
        })?
        .joined(&scan::<LineItem>(data, "lineitem")?, |(_, o), l| {
            o.o_orderkey.eq(l.l_orderkey) & l.l_shipdate.gt(day)
        })?
        .group_by(|((_, o), _)| (o.o_orderkey, o.o_orderdate, o.o_shippriority))?
        .agg(|(order, date, priority), (_, l)| Aggs::<Unshipped> {
            order,
            revenue: net(l).sum(),
            date,
            priority,
        })?
        .sort_by(|c| (c.revenue.desc(), c.date))?
        .head(10)?
        .erase()
}

pub fn local_supplier_volume(data: &Path) -> Result<Deferred<Erased>> {
    #[derive(Schema)]
    struct Volume {
        nation: String,
        revenue: f64,
    }
    let (from, to) = year_1994()?;
    let asia = scan::<Region>(data, "region")?.filter(|r| r.r_name.eq("ASIA"))?;
    let orders =
        scan::<Order>(data, "orders")?.filter(|o| o.o_orderdate.ge(from) & o.o_orderdate.lt(to))?;
    scan::<Nation>(data, "nation")?
        .semi_join(&asia, |n, r| n.n_regionkey.eq(r.r_regionkey))?
        .joined(&scan::<Customer>(data, "customer")?, |n, c| n.n_nationkey.eq(c.c_nationkey))?
        .joined(&orders, |(_, c), o| c.c_custkey.eq(o.o_custkey))?
        .joined(&scan::<LineItem>(data, "lineitem")?, |(_, o), l| o.o_orderkey.eq(l.l_orderkey))?
        .joined(&scan::<Supplier>(data, "supplier")?, |(((n, _), _), l), s| {
            l.l_suppkey.eq(s.s_suppkey) & n.n_nationkey.eq(s.s_nationkey)
        })?
        .group_by(|((((n, _), _), _), _)| n.n_name)?
        .agg(|nation, ((_, l), _)| Aggs::<Volume> { nation, revenue: net(l).sum() })?
        .sort_by(|c| c.revenue.desc())?
        .erase()
}

pub fn revenue_change(data: &Path) -> Result<Deferred<Erased>> {
    #[derive(Schema)]
    struct Change {
        revenue: f64,
    }
    let (from, to) = year_1994()?;
    scan::<LineItem>(data, "lineitem")?
        .filter(|c| c.l_shipdate.ge(from) & c.l_shipdate.lt(to))?
        .filter(|c| c.l_discount.ge(0.05) & c.l_discount.le(0.07) & c.l_quantity.lt(24.0))?
        .summarize(|c| Aggs::<Change> { revenue: (c.l_extendedprice * c.l_discount).sum() })?
        .erase()
}

pub fn shipping_modes(data: &Path) -> Result<Deferred<Erased>> {
    #[derive(Schema)]
    struct Late {
        mode: String,
        high: i64,
        low: i64,
    }
    let (from, to) = year_1994()?;
    scan::<LineItem>(data, "lineitem")?
        .filter(|l| l.l_commitdate.lt(l.l_receiptdate) & l.l_shipdate.lt(l.l_commitdate))?
        .filter(|l| {
            l.l_receiptdate.ge(from) & l.l_receiptdate.lt(to) & l.l_shipmode.is_in(["MAIL", "SHIP"])
        })?
        .joined(&scan::<Order>(data, "orders")?, |l, o| l.l_orderkey.eq(o.o_orderkey))?
        .group_by(|(l, _)| l.l_shipmode)?
        .agg(|mode, (_, o)| {
            let is_high = o.o_orderpriority.is_in(["1-URGENT", "2-HIGH"]);
            let count_of = |test| when(test, lit(1_i64)).otherwise(0).sum();
            Aggs::<Late> { mode, high: count_of(is_high), low: count_of(!is_high) }
        })?
        .sort_by(|c| c.mode)?
        .erase()
}
