//! What the database holds. Names are given as SQL has to spell them.

use cubby_sdk::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::session::Session;

const PAGE: usize = 1000;

/// The relations of which the role can read a column.
const READABLE: &str = "
    SELECT c.oid, nspname, format('%I.%I', nspname, relname) COLLATE \"C\" AS name,
        CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view'
            WHEN 'f' THEN 'foreign table' ELSE 'table' END AS kind,
        relispartition
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
        AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')";

#[derive(Serialize, JsonSchema)]
pub struct Tables {
    pub tables: Vec<Table>,
    /// If there are more, the `after` that gives them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Table {
    pub name: String,
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Definition {
    #[serde(flatten)]
    table: Table,
    columns: Vec<Column>,
    constraints: Vec<String>,
    indexes: Vec<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Column {
    name: String,
    r#type: String,
    nullable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    default: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    comment: Option<String>,
}

/// Leaves out partitions, and the system's own tables unless their schema is named.
pub fn tables(
    session: &mut Session,
    schema: Option<String>,
    after: Option<String>,
) -> Result<Tables> {
    let sql = format!(
        "SELECT json_build_object(
            'name', name, 'kind', kind, 'comment', obj_description(oid, 'pg_class'))
        FROM ({READABLE}) readable
        WHERE coalesce($1::text IN (nspname, quote_ident(nspname)),
                nspname !~ '^(pg_|information_schema$)')
            AND name > coalesce($2, '') AND NOT relispartition
        ORDER BY name LIMIT {PAGE} + 1"
    );
    let mut tables: Vec<Table> = session.fetch(&sql, &[schema, after])?;
    let next = (tables.len() > PAGE).then(|| tables[PAGE - 1].name.clone());
    tables.truncate(PAGE);
    Ok(Tables { tables, next })
}

pub fn definition(session: &mut Session, table: String) -> Result<Definition> {
    let sql = format!(
        "SELECT json_build_object(
            'name', name, 'kind', kind, 'comment', obj_description(readable.oid, 'pg_class'),
            'columns', ARRAY(
                SELECT json_build_object(
                    'name', quote_ident(attname), 'type', format_type(atttypid, atttypmod),
                    'nullable', NOT attnotnull, 'default', pg_get_expr(adbin, adrelid),
                    'comment', col_description(attrelid, attnum))
                FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
                WHERE attrelid = readable.oid AND attnum > 0 AND NOT attisdropped
                    AND has_column_privilege(attrelid, attnum, 'SELECT')
                ORDER BY attnum),
            'constraints', ARRAY(
                SELECT pg_get_constraintdef(oid) FROM pg_constraint
                WHERE conrelid = readable.oid AND contype <> 'n' ORDER BY conname),
            'indexes', ARRAY(
                SELECT pg_get_indexdef(indexrelid) FROM pg_index
                WHERE indrelid = readable.oid ORDER BY 1))
        FROM ({READABLE}) readable WHERE readable.oid = to_regclass($1)"
    );
    let missing = format!("There is no table {table} that can be read. list_tables names them.");
    let mut found = session.fetch(&sql, &[Some(table)])?;
    found.pop().ok_or_else(|| Error::not_found(missing))
}
