"""What a server does beside a small tool call."""

from features import files, loading, net, plain, prompts, resources, state, tools
from growth import main

PARTS = [tools, resources, prompts, state, files, net, plain, loading]

main("Features", (case for part in PARTS for case in part.CASES))
