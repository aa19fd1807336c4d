# `make` builds the component. `make test` runs the tools' code natively.

NAME := plugin-name
WIT := vendor/cubby/wit
SOURCES := greet.c json.c
HEADERS := $(wildcard *.h)
CFLAGS ?= -O2 -Wall -Wextra

# wasi-sdk has all that is needed. Any other clang needs a libc for WASI, and Rust's wasm-component-ld.
WASI_SDK_PATH ?= /opt/wasi-sdk
RUST_TOOLS := $(shell lib=$$(rustc --print target-libdir 2>/dev/null) && echo ":$$lib/../bin")
find = $(shell PATH="$(WASI_SDK_PATH)/bin:$$PATH$(RUST_TOOLS)"; command -v $(1))
CLANG := $(call find,clang)
LINKER := $(call find,wasm-component-ld)
BINDGEN := $(call find,wit-bindgen)
TARGET ?= $(if $(wildcard $(WASI_SDK_PATH)/bin/clang),wasm32-wasip2,wasm32-wasi)

GET_SDK := Unpack wasi-sdk (https://github.com/WebAssembly/wasi-sdk/releases) and set WASI_SDK_PATH to its folder
GET_CLANG := $(GET_SDK), or run: apt install clang lld wasi-libc libclang-rt-dev-wasm32
GET_LINKER := $(GET_SDK), or install Rust, which comes with it: https://rustup.rs
GET_BINDGEN := To get it, run: cargo install wit-bindgen-cli --version 0.61.1 --locked

dist/$(NAME).wasm: plugin.c $(SOURCES) $(HEADERS) build/tool_plugin.c Makefile
	$(if $(CLANG),,$(error clang was not found. $(GET_CLANG)))
	$(if $(LINKER),,$(error wasm-component-ld was not found. $(GET_LINKER)))
	@test -f "$$("$(CLANG)" --target=$(TARGET) -print-file-name=libc.a)" || \
		{ echo "This clang has no libc for WASI. $(GET_CLANG)" >&2; exit 1; }
	@mkdir -p dist
	"$(CLANG)" --target=$(TARGET) -mexec-model=reactor -fuse-ld="$(LINKER)" $(CFLAGS) -s -Ibuild \
		plugin.c $(SOURCES) build/tool_plugin.c build/tool_plugin_component_type.o -o $@

build/tool_plugin.c: $(wildcard $(WIT)/*.wit)
	$(if $(BINDGEN),,$(error wit-bindgen was not found. $(GET_BINDGEN)))
	"$(BINDGEN)" c $(WIT) --world tool-plugin --out-dir build
	@touch $@

.PHONY: test
test:
	@mkdir -p build
	$(CC) $(CFLAGS) test.c $(SOURCES) -o build/test
	build/test
