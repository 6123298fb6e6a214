//! The columns of TPC-H that the five queries read. Money is `f64` for every engine.

use patchframe::Date;
use patchframe::prelude::*;
use std::path::Path;
use tpchgen::dates::TPCHDate;
use tpchgen::generators::{
    CustomerGenerator, LineItemGenerator, NationGenerator, OrderGenerator, RegionGenerator,
    SupplierGenerator,
};

#[derive(Schema)]
pub struct LineItem {
    pub l_orderkey: i64,
    pub l_suppkey: i64,
    pub l_quantity: f64,
    pub l_extendedprice: f64,
    pub l_discount: f64,
    pub l_tax: f64,
    pub l_returnflag: String,
    pub l_linestatus: String,
    pub l_shipdate: Date,
    pub l_commitdate: Date,
    pub l_receiptdate: Date,
    pub l_shipmode: String,
}

#[derive(Schema)]
pub struct Order {
    pub o_orderkey: i64,
    pub o_custkey: i64,
    pub o_orderdate: Date,
    pub o_orderpriority: String,
    pub o_shippriority: i32,
}

#[derive(Schema)]
pub struct Customer {
    pub c_custkey: i64,
    pub c_nationkey: i64,
    pub c_mktsegment: String,
}

#[derive(Schema)]
pub struct Supplier {
    pub s_suppkey: i64,
    pub s_nationkey: i64,
}

#[derive(Schema)]
pub struct Nation {
    pub n_nationkey: i64,
    pub n_name: String,
    pub n_regionkey: i64,
}

#[derive(Schema)]
pub struct Region {
    pub r_regionkey: i64,
    pub r_name: String,
}

pub fn write(data: &Path, scale: f64) -> Result {
    let date = |date: TPCHDate| Date::from_unix_days(date.to_unix_epoch());
    std::fs::create_dir_all(data)?;
    let items = LineItemGenerator::new(scale, 1, 1).into_iter().map(|it| LineItem {
        l_orderkey: it.l_orderkey,
        l_suppkey: it.l_suppkey,
        l_quantity: it.l_quantity as f64,
        l_extendedprice: it.l_extendedprice.as_f64(),
        l_discount: it.l_discount.as_f64(),
        l_tax: it.l_tax.as_f64(),
        l_returnflag: it.l_returnflag.into(),
        l_linestatus: it.l_linestatus.into(),
        l_shipdate: date(it.l_shipdate),
        l_commitdate: date(it.l_commitdate),
        l_receiptdate: date(it.l_receiptdate),
        l_shipmode: it.l_shipmode.into(),
    });
    Dataset::from_rows(items)?.write_parquet(data.join("lineitem.parquet"))?;
    let orders = OrderGenerator::new(scale, 1, 1).into_iter().map(|it| Order {
        o_orderkey: it.o_orderkey,
        o_custkey: it.o_custkey,
        o_orderdate: date(it.o_orderdate),
        o_orderpriority: it.o_orderpriority.into(),
        o_shippriority: it.o_shippriority,
    });
    Dataset::from_rows(orders)?.write_parquet(data.join("orders.parquet"))?;
    let customers = CustomerGenerator::new(scale, 1, 1).into_iter().map(|it| Customer {
        c_custkey: it.c_custkey,
        c_nationkey: it.c_nationkey,
        c_mktsegment: it.c_mktsegment.into(),
    });
    Dataset::from_rows(customers)?.write_parquet(data.join("customer.parquet"))?;
    let suppliers = SupplierGenerator::new(scale, 1, 1).into_iter();
    let suppliers =
        suppliers.map(|it| Supplier { s_suppkey: it.s_suppkey, s_nationkey: it.s_nationkey });
    Dataset::from_rows(suppliers)?.write_parquet(data.join("supplier.parquet"))?;
    let nations = NationGenerator::new(scale, 1, 1).into_iter().map(|it| Nation {
        n_nationkey: it.n_nationkey,
        n_name: it.n_name.into(),
        n_regionkey: it.n_regionkey,
    });
    Dataset::from_rows(nations)?.write_parquet(data.join("nation.parquet"))?;
    let regions = RegionGenerator::new(scale, 1, 1).into_iter();
    let regions =
        regions.map(|it| Region { r_regionkey: it.r_regionkey, r_name: it.r_name.into() });
    Dataset::from_rows(regions)?.write_parquet(data.join("region.parquet"))
}
