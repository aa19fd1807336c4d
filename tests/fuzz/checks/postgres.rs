//! The `postgres` plugin's URL, its values, its server's messages and its check of statements.

use bytes::BytesMut;
use cubby_sdk::{Value, json};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use postgres_protocol::message::backend::Message;
use serde_json::value::to_raw_value;

use super::check::{Check, Input};
use crate::target::Target;
use crate::types::Type;
use crate::{query, session, wire};

pub const CHECKS: &[Check] = &[URLS, ARRAYS, CELLS, MESSAGES, STATEMENTS];

const URLS: Check = Check {
    run: a_password_arrives_whole_and_is_in_no_error,
    seeds: &[
        &["p@ss:/?", "[::1]:5432/name?sslmode=require&options=-c%20a"],
        &["é", "db.test?other=1"],
    ],
    words: "sslmode=disable sslrootcert= application_name= & % , @",
};

fn a_password_arrives_whole_and_is_in_no_error(input: &mut Input) -> Option<()> {
    let password = format!("{}hunter2", input.text()?);
    let rest = input.text().filter(|rest| !rest.contains("hunter2"))?;
    let escaped = utf8_percent_encode(&password, NON_ALPHANUMERIC).to_string();
    for written in [&escaped, &password] {
        match format!("postgres://user:{written}@{rest}").parse::<Target>() {
            Err(error) => assert!(!error.to_string().contains("hunter2"), "{error}"),
            Ok(target) => {
                assert!(target.tls || rest.contains("sslmode="));
                if !rest.contains('@') && (*written == escaped || !written.contains('%')) {
                    assert_eq!(
                        (&*target.user, target.password.as_ref()),
                        ("user", Some(&password))
                    );
                }
            }
        }
    }
    Some(())
}

fn kind(form: &str, delimiter: Option<char>) -> Type {
    serde_json::from_value(json!({"name": form, "form": form, "delimiter": delimiter})).unwrap()
}

const ARRAYS: Check = Check {
    run: an_array_of_text_comes_back_as_it_was_sent,
    seeds: &[&[r#"[["a,b","\"\\"],[null,"NULL"],[]]"#]],
    words: r#""", "{}", [ ] ;"#,
};

fn an_array_of_text_comes_back_as_it_was_sent(input: &mut Input) -> Option<()> {
    fn fits(value: &Value, dimensions: u8) -> bool {
        match value {
            Value::Array(items) => {
                dimensions > 0 && items.iter().all(|it| fits(it, dimensions - 1))
            }
            other => other.is_string() || other.is_null(),
        }
    }
    let array: Value = serde_json::from_str(input.text()?).ok()?;
    (array.is_array() && fits(&array, 6)).then_some(())?;
    for kind in [',', ';'].map(|delimiter| kind("text", Some(delimiter))) {
        let text = kind.text_of(&to_raw_value(&array).unwrap()).unwrap();
        assert_eq!(json!(kind.json_of(text.as_deref())), array);
    }
    Some(())
}

const CELLS: Check = Check {
    run: any_text_becomes_json_that_a_client_can_read,
    seeds: &[
        &[r#"{{1,NULL},{"2.5e3",t}}"#],
        &["2026-01-02 03:04:05+01"],
        &[r#" {"a":[1e2]}"#],
    ],
    words: r#"NaN Infinity 9007199254740992 [0:1]= BC \ " é"#,
};

fn any_text_becomes_json_that_a_client_can_read(input: &mut Input) -> Option<()> {
    let text = input.text().filter(|text| text.len() < 200)?;
    for form in ["bool", "int8", "float8", "jsonb", "timestamptz", "text"] {
        for delimiter in [None, Some(',')] {
            let json = serde_json::to_string(&kind(form, delimiter).json_of(Some(text))).unwrap();
            let value: Value = serde_json::from_str(&json).unwrap();
            match (form, value) {
                ("text" | "int8" | "float8", Value::String(kept)) => assert_eq!(kept, text),
                ("int8", Value::Number(number)) => {
                    assert!(number.as_f64().unwrap().abs() < 2_f64.powi(53))
                }
                _ => {}
            }
        }
    }
    Some(())
}

const MESSAGES: Check = Check {
    run: rows_and_errors_hold_only_what_the_server_sent,
    seeds: &[
        &["E", "C42601\0Msyntax\0P1\0\0"],
        &["D", "\0\u{2}\0\0\0\u{1}a\0\0\0\0"],
    ],
    words: "\0 \0\0\0\u{1} Hhint\0",
};

fn rows_and_errors_hold_only_what_the_server_sent(input: &mut Input) -> Option<()> {
    let (tag, body) = (input.bytes()?.get(..1)?, input.bytes()?);
    let message = [tag, &(body.len() as u32 + 4).to_be_bytes(), body].concat();
    let sent = String::from_utf8_lossy(body);
    match Message::parse(&mut BytesMut::from(&*message)).ok()?? {
        Message::DataRow(row) => {
            let cells = session::cells(&row).ok()?;
            assert!(cells.into_iter().flatten().all(|cell| sent.contains(cell)));
        }
        Message::ErrorResponse(error) => {
            let report = wire::report(&error).ok()?;
            let mut fields = sent.split('\0').take_while(|field| !field.is_empty());
            let says = fields.find_map(|field| field.strip_prefix('M'))?;
            assert!(
                report.starts_with(&format!("PostgreSQL says: {says}")),
                "{report}"
            );
        }
        _ => return None,
    }
    Some(())
}

const STATEMENTS: Check = Check {
    run: a_reset_is_refused_wherever_it_stands,
    seeds: &[&["SELECT 'é', pg_catalog", "'a', 'b', true)"]],
    words: r#"/* */ -- $$ " U&" UPDATE pg_settings"#,
};

fn a_reset_is_refused_wherever_it_stands(input: &mut Input) -> Option<()> {
    let (before, after) = (input.text()?, input.text()?);
    for name in [".Set_Config(", "\"set_config\"(", "\nts_stat/**/("] {
        assert!(query::refuse_resets(&format!("{before}{name}{after}")).is_err());
    }
    Some(())
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}
