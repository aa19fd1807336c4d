"""Plain components that have a given number of something. Each exports the function `run`."""

from wasmtime import wat2wasm

STDOUT = """
    (import "wasi:io/streams@0.2.0" (instance $streams
        (export "output-stream" (type (sub resource)))))
    (alias export $streams "output-stream" (type $stream))
    (import "wasi:cli/stdout@0.2.0" (instance $stdout
        (export "get-stdout" (func (result (own $stream))))))
    (core func $open (canon lower (func $stdout "get-stdout")))
    (core instance $host (export "open" (func $open)))
"""


def component(module="", body="", before="", imports="", after=""):
    return wat2wasm(f"""(component {before}
        (core module $main {module} (func (export "run") (local $n i32) {body}))
        (core instance $main (instantiate $main {imports}))
        (func $run (canon lift (core func $main "run")))
        (export "run" (func $run))
        {after})""")


def or_trap(grow):
    return f"(if (i32.lt_s {grow} (i32.const 0)) (then unreachable))"


def memory(pages):
    return component(f"(memory {pages})")


def grown_memory(pages):
    return component("(memory 0)", or_trap(f"(memory.grow (i32.const {pages}))"))


def memories(count):
    return component("(memory 1)" * count)


def tables(count):
    return component("(table 1 funcref)" * count)


def table_elements(count):
    return component(f"(table {count} funcref)")


def grown_table(count):
    grow = f"(table.grow (ref.null func) (i32.const {count}))"
    return component("(table 0 funcref)", or_trap(grow))


def core_instances(count):
    others = "(core instance (instantiate $empty))" * (count - 1)
    return component(before=f"(core module $empty) {others}")


def handles(count):
    body = f"""(loop $again
        (drop (call $open))
        (local.set $n (i32.add (local.get $n) (i32.const 1)))
        (br_if $again (i32.lt_u (local.get $n) (i32.const {count}))))"""
    module = '(import "host" "open" (func $open (result i32)))'
    return component(module, body, STDOUT, '(with "host" (instance $host))')


def never_describes_itself():
    """An export of the contract has cubby start it for its listing."""
    about = '(instance $none) (export "cubby:plugin/about@0.1.0" (instance $none))'
    return component("(func $spin (loop (br 0))) (start $spin)", after=about)
