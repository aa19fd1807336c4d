# What the stages of scripts/test need. Each function is quick if its work is done already.

target=$(mkdir -p "${CARGO_TARGET_DIR:-target}" && realpath "${CARGO_TARGET_DIR:-target}")
wasm=wasm32-wasip2

fail() {
    echo "$*" >&2
    exit 1
}

has_node_22() {
    node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' 2>/dev/null
}

need_node() {
    has_node_22 && return
    export PATH=$target/node/bin:$PATH
    has_node_22 && return
    command -v micromamba >/dev/null ||
        fail "The tests need Node 22 or later. Install it, or install micromamba, which is then used to get it."
    micromamba create --yes --quiet --prefix "$target/node" --override-channels --channel conda-forge nodejs=22
    hash -r
}

# need_npm FOLDER: FOLDER/node_modules, from FOLDER/package-lock.json.
need_npm() {
    need_node
    local lock=$1/package-lock.json installed=$1/node_modules/.installed
    cmp -s "$lock" "$installed" && return
    npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund
    cp "$lock" "$installed"
}

# The built SDK, which checks its types, and the packages of the plugins that test it.
need_typescript_sdk() {
    need_npm sdk/typescript
    npm run --silent prepare --prefix sdk/typescript
    need_npm tests/sdks/typescript
}

# need_python FOLDER: FOLDER/.venv, from FOLDER/requirements.txt.
need_python() {
    local pins=$1/requirements.txt installed=$1/.venv/.installed
    cmp -s "$pins" "$installed" && return
    python3 -m venv "$1/.venv"
    "$1/.venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$pins"
    cp "$pins" "$installed"
}

need_wasm_target() {
    [[ -d $(rustc --print target-libdir --target "$wasm") ]] || rustup target add "$wasm"
}

need_wit_bindgen() {
    export PATH=$PATH:$target/tools/bin
    command -v wit-bindgen >/dev/null && return
    # The smallest build that makes C.
    CARGO_PROFILE_DEV_DEBUG=false cargo install wit-bindgen-cli --version 0.61.1 --locked --debug \
        --no-default-features --features c --root "$target/tools"
}

# Builds all plugins, examples and fixtures in one run of cargo, so that they share their
# dependencies. Each crate is named after its folder.
need_plugins() {
    [[ -z ${CUBBY_PREBUILT_PLUGINS:-} ]] || return 0
    need_wasm_target
    local manifest packages=()
    for manifest in {plugins,plugins/examples,tests/plugins}/*/Cargo.toml; do
        packages+=(--package "$(basename "$(dirname "$manifest")")")
    done
    cargo build --locked --profile plugin --target "$wasm" --target-dir "$target/plugins" "${packages[@]}"
    export CUBBY_PREBUILT_PLUGINS=$target/plugins/$wasm/plugin
}

need_binary() {
    [[ -z $CUBBY ]] || return 0
    need_plugins
    cargo build --locked
    CUBBY=$target/debug/cubby
}
