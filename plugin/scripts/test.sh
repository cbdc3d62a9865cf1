#!/usr/bin/env bash
# Usage: test.sh WHEEL [ARGUMENTS OF PYTEST]
# Runs the plugin's tests in each of ENVIRONMENTS, side by side. Needs Debian 12.
set -euo pipefail
wheel=$(realpath "${1:?the wheel of mlsupertree}")
shift
cd "$(dirname "$0")/../.."
work=$PWD/build/qiime2

install_debian_packages() {
    local wanted=(qiime q2cli q2-types q2-phylogeny q2-diversity-lib python3-dev python3-venv) sudo=() present
    present=$(dpkg-query --show --showformat '${db:Status-Status}\n' "${wanted[@]}" 2>/dev/null |
        grep -cx installed || true)
    [ "$present" = ${#wanted[@]} ] && return
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${wanted[@]}" >/dev/null
}

run() {
    local name=$1 folder site=$work/$1/site source=$wheel
    shift
    folder=$(plugin/scripts/environment.sh "$name")
    # A wheel serves one version of Python.
    [[ $wheel == *-$("$folder/bin/python" -c \
        'import sys; print("cp%d%d" % sys.version_info[:2])')-* ]] || source=$PWD
    "$folder/bin/pip" install --quiet --disable-pip-version-check --no-deps --target "$site" "$source"
    PATH=$folder/bin:$site/bin:$PATH PYTHONPATH=$site \
        python -m pytest -p no:cacheprovider plugin/tests "$@"
}

install_debian_packages
rm -rf "$work"
mkdir -p "$work"
declare -A job
for name in ${ENVIRONMENTS:-debian rachis}; do
    run "$name" "$@" >"$work/$name.log" 2>&1 &
    job[$name]=$!
done
status=0
for name in "${!job[@]}"; do
    wait "${job[$name]}" || status=1
    echo "== QIIME 2 environment: $name"
    cat "$work/$name.log"
done
exit $status
