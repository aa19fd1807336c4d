# What the stages of scripts/test need. Each function is quick if its work is done already.

target=$(mkdir -p "${CARGO_TARGET_DIR:-target}" && realpath "${CARGO_TARGET_DIR:-target}")
wasm=wasm32-wasip2

fail() {
    echo "$*" >&2
    exit 1
}

on_path() {
    local program
    for program; do command -v "$program" >/dev/null || return; done
}

# is_installed NAME: whether it is there and works, wherever it came from.
is_installed() {
    case $1 in
    acl) on_path setfacl getfacl ;;
    binutils) on_path readelf strip ;;
    iproute2) PATH=$PATH:/usr/sbin:/sbin on_path ip ;;
    # For Zed: a screen with a window manager, a keyboard and a GPU in software.
    display) on_path Xvfb openbox xdotool && compgen -G '/usr/share/vulkan/icd.d/lvp_*' ;;
    cc) cc -fsyntax-only -include stdio.h -x c /dev/null ;;
    procps) on_path pgrep ;;
    # Debian keeps the server's programs off PATH.
    postgresql) PATH=$(printf '%s:' /usr/lib/postgresql/*/bin)$PATH on_path initdb pg_ctl pg_dump psql ;;
    python) python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' ;;
    wasi-clang) clang --target=wasm32-wasi -x c - -o "$target/empty.wasm" <<<'int main(void) {}' ;;
    *) on_path "$1" ;;
    esac &>/dev/null
}

debian_packages() {
    case $1 in
    cc) echo gcc libc6-dev ;;
    display) echo libvulkan1 mesa-vulkan-drivers openbox xdotool xkb-data xvfb ;;
    python) echo python3 python3-venv ;;
    setpriv | unshare) echo util-linux ;;
    wasi-clang) echo clang lld wasi-libc libclang-rt-dev-wasm32 ;;
    *) echo "$1" ;;
    esac
}

apt_install() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get)
    on_path apt-get || return
    if ((EUID != 0)); then
        # Asks for the password, if there is one and a terminal to ask on.
        on_path sudo && sudo true || return
        apt=(sudo "${apt[@]}")
    fi
    # One source that is down fails the update, though the others may have the packages.
    "${apt[@]}" update || true
    "${apt[@]}" install --yes --no-install-recommends "$@"
}

# need_programs NAME...: installs those that are missing, in one run of apt.
need_programs() {
    local name missing=() packages=()
    for name in $(printf '%s\n' "$@" | sort -u); do
        is_installed "$name" || missing+=("$name") packages+=($(debian_packages "$name"))
    done
    ((${#missing[@]})) || return 0
    echo "The tests need programs that are missing: ${missing[*]}" >&2
    apt_install "${packages[@]}" ||
        fail "They could not be installed. On Debian, run as root: apt-get install ${packages[*]}"
    hash -r
    for name in "${missing[@]}"; do
        is_installed "$name" ||
            fail "$name is still missing or too old after installing $(debian_packages "$name"). See docs/testing.md."
    done
}

need_rust_linters() {
    cargo fmt --version &>/dev/null || rustup component add rustfmt
    cargo clippy --version &>/dev/null || rustup component add clippy
}

has_node_22() {
    node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' 2>/dev/null
}

need_node() {
    has_node_22 && return
    export PATH=$target/node/bin:$PATH
    has_node_22 && return
    on_path micromamba ||
        fail "The tests need Node 22 or later. Install it, or install micromamba, which is then used to get it."
    micromamba create --yes --quiet --prefix "$target/node" --override-channels --channel conda-forge nodejs=22
    hash -r
}

need_zed() {
    local version=0.226.4
    export CUBBY_TEST_ZED=$target/zed-$version
    [[ -e $CUBBY_TEST_ZED/.installed ]] && return
    on_path micromamba || fail "The stage agents gets Zed with micromamba. Install that, and run this again."
    rm -rf "$CUBBY_TEST_ZED"
    micromamba create --yes --quiet --prefix "$CUBBY_TEST_ZED" --override-channels --channel conda-forge "zed=$version"
    touch "$CUBBY_TEST_ZED/.installed"
}

# need_npm FOLDER: FOLDER/node_modules, from FOLDER/package-lock.json.
need_npm() {
    need_node
    local lock=$1/package-lock.json installed=$1/node_modules/.installed
    cmp -s "$lock" "$installed" && return
    npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund
    cp "$lock" "$installed"
}

# need_cached_packages FILE: a cache from which the converter installs the packages in FILE with no network.
need_cached_packages() {
    need_npm sdk/typescript
    export CUBBY_TEST_NPM_CACHE=$target/npm-cache
    cmp -s "$1" "$CUBBY_TEST_NPM_CACHE/.installed" && return
    local package scratch
    for package in $(<"$1"); do
        scratch=$(mktemp -d)
        printf '{"package": "%s", "version": "%s", "work": "%s"}' "${package%@*}" "${package##*@}" "$scratch" >"$scratch/job"
        npm_config_cache=$CUBBY_TEST_NPM_CACHE node sdk/typescript/bin/convert.js install "$scratch/job" >/dev/null
        rm -r "$scratch"
    done
    cp "$1" "$CUBBY_TEST_NPM_CACHE/.installed"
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

# What `cubby add` converts servers with, and what the scripts in tests/servers import.
need_converters() {
    need_node
    need_python tests
    need_wasm_target
    export PATH=$PWD/tests/.venv/bin:$PATH PYTHONPATH=$PWD/tests
    # Kept between runs, as building Python's native modules takes over a minute.
    export CUBBY_PYTHON_CACHE=${CUBBY_PYTHON_CACHE:-$target/python}
}

need_wasm_target() {
    [[ -d $(rustc --print target-libdir --target "$wasm") ]] || rustup target add "$wasm"
}

need_wit_bindgen() {
    export PATH=$PATH:$target/tools/bin
    on_path wit-bindgen && return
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
