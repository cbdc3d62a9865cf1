#!/usr/bin/env bash
# Usage: environment.sh debian|rachis
# Prints the folder of a QIIME 2 environment, and first builds it unless it is cached. It holds the
# dependencies of mlsupertree, but not mlsupertree, so that any checkout can use it.
set -euo pipefail
scripts=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/mlsupertree
name=${1:?debian or rachis}

case $name in
debian)
    python=/usr/bin/python3
    sharing=(--system-site-packages)
    # Debian's compiled packages need Debian's NumPy.
    packages=("numpy==$($python -c 'import numpy; print(numpy.__version__)')")
    ;;
rachis)
    python=${PYTHON:-python3}
    sharing=()
    packages=(
        rachis==2026.4.0 'scikit-bio==0.7.*' 'pandas==2.*' biom-format h5py ijson
        'click==8.1.*'  # for Debian's q2cli
    )
    ;;
*)
    echo "$0: no environment is called $name" >&2
    exit 2
    ;;
esac
mapfile -t needs < <(sed -n '/^install_requires/,/^$/s/^ \+//p' "$scripts/../../setup.cfg")
# Debian's packages use pkg_resources. Before 76 it cannot find xopen's backports.zstd.
packages+=(pytest 'setuptools>=76,<81' "${needs[@]}")

key=$({
    "$python" -c 'import sys; print(sys.base_prefix, sys.version)'
    dpkg-query --show qiime q2cli q2-types q2-phylogeny
    echo "${packages[@]}"
    cat "$0" "$scripts/qiime2_alias.py"
} | sha256sum | cut -c 1-12)
folder=$cache/qiime2-$name-$key

# The framework is on PyPI, and its command and plugins are not: these are Debian's.
add_plugins() {
    local site package
    site=$("$folder/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
    for package in q2cli q2_types q2_phylogeny; do
        cp -rL "/usr/lib/python3/dist-packages/$package"{,-*.egg-info} "$site"
    done
    mkdir "$site/qiime2"
    cp "$scripts/qiime2_alias.py" "$site/qiime2/__init__.py"
    "$folder/bin/python" -m compileall -q "$site"/{q2cli,q2_types,q2_phylogeny,qiime2}
}

build() {
    echo "Building $folder"
    rm -rf "$folder"
    "$python" -m venv "${sharing[@]}" "$folder"
    "$folder/bin/pip" install --quiet --disable-pip-version-check "${packages[@]}"
    if [ "$name" = rachis ]; then add_plugins; fi
    printf '#!/bin/sh\nexec "$(dirname "$0")/python" -c "%s" "$@"\n' \
        "from q2cli.__main__ import qiime; qiime(prog_name='qiime')" >"$folder/bin/qiime"
    chmod +x "$folder/bin/qiime"
    touch "$folder/ready"
}

mkdir -p "$cache"
exec 9>"$folder.lock"
flock 9
[ -e "$folder/ready" ] || build >&2
echo "$folder"
