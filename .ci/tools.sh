# Installing what the steps need. Each function does nothing more when it is already there.

TOOLS="$PWD/.tools"

fail() {
    echo "$1" >&2
    exit 1
}

need_debian() {
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || fail "Install these first: apt-get install ${missing[*]}"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

need_pip() {
    python3 -m pip --version >/dev/null 2>&1 || need_debian python3-pip
}

need_uv() {
    if [[ ! -x $TOOLS/uv/bin/uv ]]; then
        need_pip
        python3 -m pip install --quiet --target "$TOOLS/uv" 'uv>=0.13,<0.14'
    fi
    export PATH="$TOOLS/uv/bin:$PATH"
}

# need_environment NAME PYTHON UV_ARGUMENT...: the project's dependencies, first on PATH.
need_environment() {
    local folder="$TOOLS/$1"
    need_uv
    [[ -x $folder/bin/python ]] || uv venv --quiet --python "$2" "$folder"
    uv pip install --quiet --python "$folder" --requirements pyproject.toml "${@:3}"
    export PATH="$folder/bin:$PATH"
}

need_python() {
    need_environment pinned python3 --constraints constraints.txt \
        --extra telemetry --group dev --group checks --group e2e
}

# need_conda FOLDER PACKAGE
need_conda() {
    [[ -d $TOOLS/$1/bin ]] && return
    command -v micromamba >/dev/null || fail "Install micromamba: $2 comes from conda-forge."
    micromamba create --quiet --yes --prefix "$TOOLS/$1" --channel conda-forge "$2"
}

need_node() {
    node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' 2>/dev/null && return
    need_conda node 'nodejs>=22'
    export PATH="$TOOLS/node/bin:$PATH"
}

# need_npm FOLDER: the packages in its package.json.
need_npm() {
    need_node
    npm install --prefix "$1" --no-audit --no-fund --no-package-lock
}
