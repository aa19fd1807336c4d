"""Metrics as Prometheus's own parser reads them, and spans as a collector decodes them."""

import socket
import subprocess
from http.server import BaseHTTPRequestHandler

import pytest
from loopback import Loopback
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
)
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status
from prometheus_client.parser import text_string_to_metric_families
from serving import eventually

SECRET = "hunter2"
CONFIG = """
[plugins.puppet]
cache = "1h"
env = { TEMPLATE = "puppet://{name}" }
"""


@pytest.fixture
def home(new_home):
    return new_home("puppet", config=CONFIG)


class Collector(Loopback):
    def __init__(self):
        super().__init__(Export)
        self.requests, self.status = [], 200
        self.env = {"OTEL_EXPORTER_OTLP_ENDPOINT": self.origin}

    def resources(self):
        exports = [ExportTraceServiceRequest.FromString(b) for *_, b in self.requests]
        return [resource for export in exports for resource in export.resource_spans]

    def spans(self):
        scopes = [scope for each in self.resources() for scope in each.scope_spans]
        return [span for scope in scopes for span in scope.spans]


class Export(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, self.headers, body))
        self.send_response(self.server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()


@pytest.fixture
def collector():
    with Collector() as collector:
        yield collector


def attributes(holder):
    pairs = ((each.key, each.value) for each in holder.attributes)
    return {key: getattr(value, value.WhichOneof("value")) for key, value in pairs}


def parent(digit, flags="01"):
    return f"00-{digit * 32}-{digit * 16}-{flags}"


def scrape(server, token):
    response = server.http.get("/metrics", headers={"Authorization": f"Bearer {token}"})
    assert response.headers["content-type"].startswith("text/plain; version=0.0.4")
    assert SECRET not in response.text
    families = text_string_to_metric_families(response.text)
    return [sample for family in families for sample in family.samples]


def total(samples, metric, **labels):
    found = [
        s for s in samples if s.name == metric and labels.items() <= s.labels.items()
    ]
    assert found, (metric, labels)
    return sum(sample.value for sample in found)


def test_metrics_count_calls_by_plugin_tool_and_outcome(home, serve):
    scraper, caller = home.token("metrics"), home.token("first")
    server = serve(home)
    client = server.client(caller)
    for _ in range(3):
        client.text("puppet_look", say=SECRET)
    client.failure("puppet_act", fail=SECRET)
    client.failure("puppet_act", panic=SECRET)
    client.failure("puppet_act", count=SECRET)
    client.text("puppet_act", write="/not-granted")
    client.result("prompts/get", name="puppet_brief", arguments={"topic": SECRET})

    samples = scrape(server, scraper)
    look = {"plugin": "puppet", "method": "tool", "name": "puppet_look"}
    act = look | {"name": "puppet_act"}
    assert total(samples, "cubby_calls_total", **look, outcome="ok") == 3
    assert total(samples, "cubby_cache_hits_total", **look) == 2
    for outcome in ["ok", "error", "crashed", "invalid"]:
        assert total(samples, "cubby_calls_total", **act, outcome=outcome) == 1
    assert total(samples, "cubby_refusals_total") == 1
    assert total(samples, "cubby_calls_total", method="prompt") == 1
    assert total(samples, "cubby_calls_running") == 0
    assert total(samples, "cubby_build_info") == 1

    duration = "cubby_call_duration_seconds"
    assert total(samples, f"{duration}_count", **act) == 3
    assert total(samples, f"{duration}_bucket", **act, le="+Inf") == 3
    assert 0 < total(samples, f"{duration}_sum", **act) < 90


def test_no_client_can_add_a_series(home, serve):
    scraper, caller = home.token("metrics"), home.token("first")
    server = serve(home)
    client = server.client(caller)

    def series_after(numbers):
        for n in numbers:
            client.reply("tools/call", name=f"{SECRET}_{n}")
            client.reply("prompts/get", name=f"{SECRET}_{n}")
            client.reply(f"{SECRET}/{n}")
            client.result("resources/read", uri=f"puppet://{SECRET}{n}")
        return {(s.name, *s.labels.items()) for s in scrape(server, scraper)}

    assert series_after([0]) == series_after(range(1, 20))


def test_a_span_follows_the_conventions_and_holds_no_value(home, serve, collector):
    env = collector.env | {
        "OTEL_EXPORTER_OTLP_HEADERS": "x-key=collector",
        "OTEL_RESOURCE_ATTRIBUTES": "deployment.environment.name=test",
        # So that only the flush at the end can send them.
        "OTEL_BSP_SCHEDULE_DELAY": "3600000",
    }
    server = serve(home, "--no-auth", env=env)
    client = server.client()
    client.text("puppet_look", say=SECRET)
    client.failure("puppet_act", fail=SECRET)
    client.result("prompts/get", name="puppet_brief", arguments={"topic": SECRET})
    client.result("resources/read", uri=f"puppet://{SECRET}")
    server.stop()

    [(path, headers, body)] = collector.requests
    assert (path, headers["x-key"]) == ("/v1/traces", "collector")
    assert headers["content-type"] == "application/x-protobuf"
    assert SECRET.encode() not in body
    resource = attributes(collector.resources()[0].resource)
    assert resource["service.name"] == "cubby"
    assert resource["deployment.environment.name"] == "test"

    good, failed, prompt, read = collector.spans()
    assert (good.name, good.kind) == ("tools/call puppet_look", Span.SPAN_KIND_SERVER)
    assert good.start_time_unix_nano < good.end_time_unix_nano
    assert good.status.code == Status.STATUS_CODE_UNSET
    said = attributes(good)
    assert "puppet_look" in home.cubby("log", "--request", said.pop("cubby.request.id"))
    assert said == {
        "mcp.method.name": "tools/call",
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "puppet_look",
        "network.transport": "tcp",
        "cubby.plugin": "puppet",
        "cubby.outcome": "ok",
        "cubby.cached": False,
    }
    assert failed.status.code == Status.STATUS_CODE_ERROR
    assert attributes(failed)["error.type"] == "tool_error"
    assert attributes(prompt)["gen_ai.prompt.name"] == "puppet_brief"
    assert read.name == "resources/read"


def test_a_span_continues_the_callers_trace(home, serve, collector):
    env = collector.env | {"OTEL_SERVICE_NAME": "tools", "CUBBY_LOG": "info"}
    server = serve(home, "--no-auth", env=env)
    for headers, meta in [
        ({"traceparent": parent("1"), "tracestate": "a=1"}, {"other": 1}),
        ({}, {"traceparent": parent("2"), "tracestate": "b=2"}),
        ({"traceparent": parent("3")}, {"traceparent": parent("4")}),
        ({}, {"traceparent": parent("5"), "tracestate": "c=1," * 10_000}),
        ({"traceparent": parent("6", flags="00")}, {}),
        ({"traceparent": 'no"nsense'}, {}),
        ({}, {"traceparent": 7}),
    ]:
        client = server.client()
        client.headers = headers
        client.result("tools/call", name="puppet_look", _meta=meta)
    server.stop()

    *continued, first_root, second_root = collector.spans()
    assert [
        (span.trace_id.hex(), span.parent_span_id.hex(), span.trace_state)
        for span in continued
    ] == [
        (digit * 32, digit * 16, state)
        for digit, state in [("1", "a=1"), ("2", "b=2"), ("4", ""), ("5", "")]
    ]
    assert first_root.parent_span_id == second_root.parent_span_id == b""
    assert attributes(collector.resources()[0].resource)["service.name"] == "tools"
    assert f"trace_id={'1' * 32}" in server.log()


@pytest.mark.parametrize(
    ("more", "spans", "warning"),
    [
        ({}, 0, ""),
        ({"OTEL_TRACES_EXPORTER": "otlp"}, 1, ""),
        ({"OTEL_TRACES_EXPORTER": "otlp", "OTEL_SDK_DISABLED": "TRUE"}, 0, ""),
        ({"OTEL_TRACES_EXPORTER": "otlp", "OTEL_TRACES_SAMPLER": "always_off"}, 0, ""),
        (
            {"OTEL_TRACES_EXPORTER": "otlp", "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"},
            0,
            "http/protobuf",
        ),
    ],
)
def test_on_stdio_traces_have_to_be_asked_for(home, collector, more, spans, warning):
    call = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"puppet_look"}}\n'
    serve, env = [*home.command, "serve"], collector.env | more
    run = subprocess.run(serve, input=call, env=env, capture_output=True, text=True)
    assert '"result"' in run.stdout
    assert warning in run.stderr and bool(warning) == bool(run.stderr)
    transports = [attributes(span)["network.transport"] for span in collector.spans()]
    assert transports == ["pipe"] * spans


def test_a_collector_that_refuses_is_reported_once(home, serve, collector):
    collector.status = 400
    env = collector.env | {"OTEL_BSP_SCHEDULE_DELAY": "10"}
    server = serve(home, "--no-auth", env=env)
    for sent in range(3):
        server.client().text("puppet_look")
        eventually("an export", lambda sent=sent: len(collector.requests) > sent)
    assert server.log().count("spans are lost") == 1


def test_a_collector_that_hangs_holds_up_no_call(home, serve):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}",
            "OTEL_EXPORTER_OTLP_TIMEOUT": "3600000",
            "OTEL_BSP_MAX_QUEUE_SIZE": "2",
            "OTEL_BSP_SCHEDULE_DELAY": "10",
        }
        server = serve(home, "--no-auth", env=env)
        server.client().text("puppet_look")
        with silent.accept()[0]:
            for _ in range(10):
                server.client().text("puppet_look")
            server.process.kill()
