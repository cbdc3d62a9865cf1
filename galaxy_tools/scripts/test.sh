#!/usr/bin/env bash
# Lints the tools and the workflows, and tests them on a real Galaxy.
#
#   test.sh MLSUPERTREE   the executable that the tools are to run
#
# Galaxy is installed once, in the user's cache. Logs and reports are left in build/galaxy.
set -euo pipefail

GALAXY=26.1.1 PLANEMO=0.75.47
executable=$(realpath "$1")
cd "$(dirname "$0")/.."
venv=${XDG_CACHE_HOME:-$HOME/.cache}/mlsupertree/galaxy-$GALAXY-planemo-$PLANEMO
state=$(realpath ..)/build/galaxy

mkdir -p "$(dirname "$venv")"
(
    flock 9
    if [ ! -f "$venv/installed" ]; then
        "${PYTHON:-python3}" -m venv --clear "$venv"
        "$venv/bin/pip" install --quiet --disable-pip-version-check uv
        "$venv/bin/uv" pip install --quiet --compile-bytecode --python "$venv" \
            "galaxy==$GALAXY" "planemo==$PLANEMO" pytest
        touch "$venv/installed"
    fi
) 9>"$venv.lock"

rm -rf "$state"
mkdir -p "$state/tmp"
export GALAXY_STATE=$state PLANEMO_GLOBAL_WORKSPACE=$state/planemo no_proxy=127.0.0.1
planemo=$venv/bin/planemo

# The skipped linters ask bio.tools and the Tool Shed.
"$planemo" lint --report_level warn --fail_level warn --skip BioToolsValid tools
"$planemo" shed_lint --report_level warn --fail_level warn --skip version_bumped tools
"$planemo" workflow_lint --report_level warn --fail_level warn workflows

trap 'scripts/server.sh stop "$state"' EXIT
trap 'exit 130' INT TERM
scripts/server.sh start "$venv" "$executable" "$state"

run_tests() {
    TMPDIR=$state/tmp "$planemo" test --engine external_galaxy --galaxy_url "$(cat "$state/url")" \
        --galaxy_admin_key "$(cat "$state/key")" --galaxy_user_key "$(cat "$state/key")" \
        --no_shed_install --polling_backoff 0 --test_timeout 900 \
        --test_output "$state/$1.html" --test_output_json "$state/$1.json" "${@:2}"
}

# These come first, for they can wait out the worker's slow first upload.
"$venv/bin/pytest" --quiet --disable-warnings -p no:cacheprovider tests
run_tests tools tools
run_tests workflows workflows/*.gxwf.yml
echo "Galaxy's tests passed in $SECONDS s."
