//! Reads a PostgreSQL database. Each call has a connection and a transaction of its own.

mod catalog;
mod login;
mod query;
mod session;
mod target;
mod types;
mod wire;

#[cfg(test)]
#[path = "../../../tests/fuzz/check.rs"]
mod check;
#[cfg(test)]
#[path = "../../../tests/fuzz/checks/postgres.rs"]
mod fuzz;

/// Reads a PostgreSQL database.
#[cubby_sdk::plugin(needs = [
    Need::env(
        "DATABASE_URL",
        "as postgres://user:password@host:5432/name, with ?sslmode=disable if it has no TLS",
    ),
    Need::tcp_server(5432, "to reach the database"),
])]
mod postgres {
    use cubby_sdk::{Link, Need, Page, Result, Value};
    use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
    use serde_json::value::RawValue;

    use crate::{
        catalog::{self, Definition, Tables},
        query::{self as statement, Rows},
        session::Session,
    };

    /// Runs one SQL statement that returns rows, such as SELECT or EXPLAIN, in a read-only transaction.
    ///
    /// A numeric comes as a string, and so does an integer beyond 2^53.
    #[tool(reads)]
    fn query(
        /// The statement, with $1, $2 and so on for `params`.
        sql: String,
        /// A value for each placeholder. Cast one whose type the statement leaves open: $1::int.
        #[serde(default)]
        #[schemars(with = "Vec<Value>")]
        params: Vec<Box<RawValue>>,
        /// The most rows to return. The result says if there are more.
        #[default(1000)]
        #[schemars(range(min = 1, max = 100_000))]
        max_rows: usize,
    ) -> Result<Rows> {
        statement::run(&mut Session::open()?, &sql, &params, max_rows)
    }

    /// Lists the tables and views that can be read.
    #[tool(reads)]
    fn list_tables(
        /// Only those in this schema.
        schema: Option<String>,
        /// The `next` of an earlier result, to go on from there.
        after: Option<String>,
    ) -> Result<Tables> {
        catalog::tables(&mut Session::open()?, schema, after)
    }

    /// Gives the columns, constraints and indexes of a table or view.
    #[tool(reads)]
    fn describe_table(
        /// Its name as in SQL, such as orders or sales."Order Lines".
        table: String,
    ) -> Result<Definition> {
        catalog::definition(&mut Session::open()?, table)
    }

    /// The columns, constraints and indexes of a table or view.
    #[resource("postgres://tables/{table}", mime_type = "application/json")]
    fn table(table: String) -> Result<String> {
        Ok(serde_json::to_string(&describe_table(table)?)?)
    }

    #[resources]
    fn tables(cursor: Option<String>) -> Result<Page> {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_');
        let Tables { tables, next } = list_tables(None, cursor)?;
        let links = tables.into_iter().map(|table| {
            let name = utf8_percent_encode(&table.name, ESCAPED).to_string();
            Link::new(format!("postgres://tables/{name}"), table.name)
                .mime_type("application/json")
                .description(table.comment.unwrap_or(table.kind))
        });
        let links = links.collect();
        Ok(Page { links, next })
    }
}
