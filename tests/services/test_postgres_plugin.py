"""The `postgres` plugin against a real server."""

import json

# The type, a value's text, and its JSON.
VALUES = [
    ("boolean", "true", True),
    ("smallint", "-7", -7),
    ("bigint", "9007199254740991", 9007199254740991),
    ("bigint", "9007199254740992", "9007199254740992"),
    ("bigint", "-9223372036854775808", "-9223372036854775808"),
    ("numeric", "12345678901234567890.12345678900", "12345678901234567890.12345678900"),
    ("numeric", "NaN", "NaN"),
    ("real", "0.1", 0.1),
    ("double precision", "0.30000000000000004", 0.30000000000000004),
    ("double precision", "1e300", 1e300),
    ("double precision", "NaN", "NaN"),
    ("double precision", "-Infinity", "-Infinity"),
    ("text", 'é"\\\n😀', 'é"\\\n😀'),
    ("text", "", ""),
    ("text", None, None),
    ("bytea", r"a\000", r"\x6100"),
    ("date", "2026-01-05", "2026-01-05"),
    (
        "timestamp without time zone",
        "2026-01-05 10:00:00.000001",
        "2026-01-05T10:00:00.000001",
    ),
    ("timestamp with time zone", "2026-01-05 10:00+00", "2026-01-05T15:30:00+05:30"),
    ("timestamp with time zone", "infinity", "infinity"),
    ("timestamp without time zone", "0044-03-15 BC", "0044-03-15 00:00:00 BC"),
    ("interval", "1 day 2 hours", "P1DT2H"),
    ("json", '{"a":\n [1, null]}', {"a": [1, None]}),
    (
        "jsonb",
        '{"big": 123456789012345678901234567890}',
        {"big": 123456789012345678901234567890},
    ),
    ("json", "[" * 200 + "]" * 200, "[" * 200 + "]" * 200),
    ("json", r'"\ud800"', r'"\ud800"'),
    ("mood", "so so", "so so"),
    ("int4range", "[1,3]", "[1,4)"),
    ("integer[]", "{{1,2},{NULL,4}}", [[1, 2], [None, 4]]),
    ("integer[]", "{}", []),
    ("integer[]", "[0:1]={1,2}", "[0:1]={1,2}"),
    (
        "text[]",
        r'{"NULL",NULL,"","a,b}","\"\\",é}',
        ["NULL", None, "", "a,b}", '"\\', "é"],
    ),
    ("mood[]", '{glad,"so so"}', ["glad", "so so"]),
    ("quantity[]", "{3}", [3]),
    ("jsonb[]", r'{"{\"a\": 1}",2}', [{"a": 1}, 2]),
    ("box[]", "{(1,1),(0,0);(2,2),(0,0)}", ["(1,1),(0,0)", "(2,2),(0,0)"]),
    ("timestamp without time zone[]", "{2026-01-05}", ["2026-01-05T00:00:00"]),
]


def test_values_keep_their_types_whatever_the_servers_habits(reader):
    habits = [
        "DateStyle=German",
        "bytea_output=escape",
        "extra_float_digits=0",
        "TimeZone=Asia/Kolkata",
    ]
    reader.configure(f"{reader.database.url}?options=-c{'%20-c'.join(habits)}")
    types, texts, values = map(list, zip(*VALUES, strict=True))
    columns = [f"${place}::{type} AS same" for place, type in enumerate(types, 1)]
    expected = {
        "columns": [{"name": "same", "type": type} for type in types],
        "rows": [values],
    }

    # A value can be given as its text, or as the JSON that a result has for it.
    for params in [texts, values]:
        result = reader.client.call(
            "query", sql=f"SELECT {', '.join(columns)}", params=params
        )
        assert result.get("structuredContent") == expected, result
        assert json.loads(result["content"][0]["text"]) == expected

    reader.configure(f"{reader.database.url}?options=-cTimeZone=UTC")
    assert reader.one("SELECT '2026-01-05'::timestamptz") == "2026-01-05T00:00:00+00:00"


def test_params_stay_values(reader):
    by_name = "SELECT count(*) FROM items WHERE name = $1"
    assert [reader.one(by_name, name) for name in ["cup", "' OR ''='"]] == [1, 0]
    assert reader.one("SELECT count(*) FROM items WHERE id = ANY($1)", [1, 2, 9]) == 2
    assert reader.one("SELECT $1::numeric", 10**30 + 1) == str(10**30 + 1)
    assert "1 placeholders, and params has 0" in reader.failure(by_name)


def test_an_error_has_the_servers_words(reader):
    error = reader.failure("SELECT nam FROM items")
    assert 'column "nam" does not exist (SQLSTATE 42703), at character 8' in error
    assert 'Hint: Perhaps you meant to reference the column "items.name"' in error
    late = "SELECT 1 / (500 - n) FROM generate_series(1, 900) n"
    assert "division by zero" in reader.failure(late)


def test_a_result_says_when_it_is_not_whole(reader):
    numbers = "SELECT generate_series(1, $1::int)"
    whole = reader.query(numbers, 25_000, max_rows=25_000)
    assert whole["rows"] == [[n] for n in range(1, 25_001)] and "truncated" not in whole
    cut = reader.query(numbers, 2_000_000_000)
    assert len(cut["rows"]) == 1000 and "more than 1000 rows" in cut["truncated"]

    # The second is past the limit by itself, and is not even read.
    for mebibytes, count in [(5, 1), (9, 0)]:
        cut = reader.query("SELECT repeat('x', $1) FROM items", mebibytes << 20)
        assert len(cut["rows"]) == count and "8 MiB" in cut["truncated"]
        assert "rolled back" in cut["truncated"]


def test_the_server_ends_a_slow_statement(reader):
    assert reader.one("SHOW statement_timeout") == "20s"
    reader.configure(f"{reader.database.url}?options=-cstatement_timeout=15s")
    assert reader.one("SHOW statement_timeout") == "15s"
    reader.configure(STATEMENT_TIMEOUT="300ms")
    assert "statement timeout" in reader.failure("SELECT pg_sleep(600)")


def test_tables_are_tools_and_resources(reader):
    client, odd = reader.client, '"Back Office"."a/b?"'
    items = {"name": "public.items", "kind": "table", "comment": "For sale."}
    assert client.value("list_tables") == {
        "tables": [{"name": odd, "kind": "view"}, items]
    }
    assert client.value("list_tables", schema="public") == {"tables": [items]}
    assert client.value("describe_table", table="ITEMS") == items | {
        "columns": [
            {
                "name": "id",
                "type": "integer",
                "nullable": False,
                "default": "nextval('items_id_seq'::regclass)",
            },
            {"name": "name", "type": "character varying(20)", "nullable": False},
            {
                "name": "price",
                "type": "numeric(8,2)",
                "nullable": True,
                "comment": "In euros.",
            },
        ],
        "constraints": ["PRIMARY KEY (id)"],
        "indexes": ["CREATE UNIQUE INDEX items_pkey ON public.items USING btree (id)"],
    }
    assert "There is no table pg_authid" in client.failure(
        "describe_table", table="pg_authid"
    )

    links = client.result("resources/list")["resources"]
    assert [link["name"] for link in links] == [odd, "public.items"]
    for link in links:
        [document] = client.result("resources/read", uri=link["uri"])["contents"]
        assert json.loads(document["text"]) == client.value(
            "describe_table", table=link["name"]
        )


def test_many_tables_come_in_pages(reader, postgres):
    database = postgres.new_database()
    names = [f"public.v{n:04}" for n in range(1001)]
    database.sql(
        f"BEGIN; {''.join(f'CREATE VIEW {name} AS SELECT 1;' for name in names)} COMMIT"
    )
    reader.configure(database.url)
    first = reader.client.value("list_tables")
    last = reader.client.value("list_tables", after=first["next"])
    assert [table["name"] for table in first["tables"] + last["tables"]] == names
    assert "next" not in last
