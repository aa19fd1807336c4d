"""`cubby doctor` on a home whose store is in PostgreSQL."""

import json
import subprocess

from postgres import postgres as postgres


def test_a_database_that_is_down_is_a_problem_that_shows_no_password(
    postgres, new_home
):
    database = postgres.new_database()
    url = f"{database.url}?sslrootcert={postgres.ca_file}"
    home = new_home("echo", config=f'store.url = "{url}"')

    def store():
        done = subprocess.run(
            [*home.command, "doctor", "--json"],
            cwd=home.folder,
            env={"HOME": str(home.folder)},
            capture_output=True,
            text=True,
        )
        assert database.password not in done.stdout + done.stderr
        findings = json.loads(done.stdout)["findings"]
        (finding,) = (it for it in findings if it["subject"] == "store")
        return done.returncode, finding["status"]

    assert store() == (0, "ok")
    postgres.stop()
    assert store() == (1, "problem")
