"""Limits of the bundled plugins that need no database or account."""

QUERY = {
    "property": "sc-domain:example.com",
    "start_date": "2025-01-01",
    "end_date": "2025-01-02",
}


def test_matches_of_a_search(serve, tmp_path):
    (tmp_path / "file").write_text("needle\n" * 201)
    query = {"path": str(tmp_path), "pattern": "needle"}
    settings = {"plugins.filesystem.read": [str(tmp_path)]}
    with serve("filesystem", settings=settings) as cubby:
        found = cubby.text("filesystem_search_content", **query)
        assert found.count(":needle") == 200
        assert "maxResults" in found


def test_rows_of_a_statement(serve):
    with serve("postgres") as cubby:
        told = cubby.attempt("postgres_query", sql="select 1", max_rows=100_001)
        assert "max_rows" in told and "100000" in told


def test_a_query_of_search_performance(serve):
    with serve("search-insights") as cubby:
        for past, name in [
            ({"row_limit": 25_001}, "25000"),
            ({"dimensions": ["date", "query", "page", "device"]}, "3 items"),
            ({"end_date": "2026-05-02"}, "16 months"),
        ]:
            assert name in cubby.attempt(
                "search-insights_query_performance", **QUERY | past
            )
