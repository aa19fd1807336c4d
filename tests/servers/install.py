"""Installs both sides of each case in a list: `install.py CUBBY FOLDER LIST [NAME...]`.

This needs the registries, so it comes before the isolated part. How each `cubby add` went is
left in the folder, for the tests, the survey and the benchmark.
"""

import sys
from concurrent.futures import ThreadPoolExecutor

import cases
from sides import Sides


def install(sides, chosen, at_once):
    def both(case):
        sides.install_original(case)
        added = sides.add(case)
        verdict = "could not be added" if added.error else "was added"
        print(f"{case.source} {verdict} in {added.seconds:.0f} s.", file=sys.stderr)

    sides.clear_home()
    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(both, chosen))


if __name__ == "__main__":
    binary, folder, *selection = sys.argv[1:]
    install(Sides(binary, folder), cases.load(*selection).values(), at_once=2)
