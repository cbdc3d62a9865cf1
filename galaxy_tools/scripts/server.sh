#!/usr/bin/env bash
# Starts or stops a throw-away Galaxy that has our tools. It listens on loopback, and every look-up
# that would leave the machine is switched off.
#
#   server.sh start GALAXY_VENV MLSUPERTREE STATE   writes STATE/url and STATE/key
#   server.sh stop STATE
#
# MLSUPERTREE is the executable that jobs run, and STATE a folder for the database and the logs.
set -euo pipefail

stop() {
    local record group
    for record in "$1"/*.pid; do
        [ -f "$record" ] || continue
        group=$(cat "$record")
        kill -- "-$group" 2>/dev/null || true
        for _ in $(seq 20); do
            kill -0 -- "-$group" 2>/dev/null || break
            sleep 0.5
        done
        kill -9 -- "-$group" 2>/dev/null || true
        rm "$record"
    done
}

# launch NAME COMMAND... runs the command in a process group of its own.
launch() {
    set -m
    "${@:2}" >"$1.log" 2>&1 </dev/null &
    echo $! >"$1.pid"
    set +m
}

# await NAME COMMAND... waits until the command succeeds, for as long as NAME lives.
await() {
    for _ in $(seq 900); do
        "${@:2}" >/dev/null && return
        kill -0 "$(cat "$1.pid")" 2>/dev/null || break
        sleep 1
    done
    tail -n 40 "$1.log" >&2
    return 1
}

configure() {
    local bundled
    bundled=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/galaxy/tools/bundled
    cat >config/tool_conf.xml <<END
<toolbox>
  <tool file="$bundled/data_source/upload.xml"/>
  <section id="phylogenetics" name="Phylogenetics">
$(grep -l '^<tool ' "$tools"/*.xml | sed 's|.*|    <tool file="&"/>|')
  </section>
</toolbox>
END
    echo '<tool_sheds/>' >config/tool_sheds_conf.xml
    echo '<tables/>' >config/tool_data_table_conf.xml  # The default one downloads a list of genomes.
    echo '[]' >config/trs_servers_conf.yml
    cat >config/galaxy.yml <<END
galaxy:
  data_dir: $state/data
  managed_config_dir: $state/config
  database_connection: sqlite:///$state/data/galaxy.sqlite?isolation_level=IMMEDIATE&timeout=120
  tool_dependency_dir: $state/dependencies
  tool_config_file: $state/config/tool_conf.xml
  galaxy_infrastructure_url: $url
  id_secret: $(secret)
  bootstrap_admin_api_key: $bootstrap_key
  admin_users: tester@example.org
  log_level: INFO

  # Nothing may reach outside.
  conda_auto_init: false
  conda_auto_install: false
  dependency_resolvers: [{type: galaxy_packages}]
  enable_mulled_containers: false
  involucro_auto_init: false
  container_resolvers: [{type: explicit}]
  tool_sheds_config_file: $state/config/tool_sheds_conf.xml
  enable_tool_shed_check: false
  trs_servers_config_file: $state/config/trs_servers_conf.yml
  tool_data_table_config_path: $state/config/tool_data_table_conf.xml
  biotools_use_api: false
  enable_tool_recommendations: false
  tool_training_recommendations: false
  enable_help_forum_tool_panel_integration: false
  enable_old_display_applications: false
  gtn_database_refresh_interval: 0

  # Uploads and metadata run in one warm Celery worker, which makes the tests four times as fast.
  enable_celery_tasks: true
  metadata_strategy: directory_celery
  amqp_internal_connection: sqlalchemy+sqlite:///$state/data/control.sqlite?isolation_level=IMMEDIATE
  celery_conf:
    result_backend: db+sqlite:///$state/data/results.sqlite?isolation_level=IMMEDIATE
  job_handler_monitor_sleep: 0.2
  job_runner_monitor_sleep: 0.2
  workflow_monitor_sleep: 0.2

  job_config:
    runners:
      local: {load: "galaxy.jobs.runners.local:LocalJobRunner", workers: 2}
    execution:
      default: local
      environments:
        local:
          runner: local
          local_slots: 2
END
}

secret() {
    python -c 'import secrets; print("s" + secrets.token_hex(16))'
}

# The bootstrap key cannot own histories, so the tests get a user.
user_key() {
    python - "$url" "$bootstrap_key" "$(secret)" <<'END'
import sys
from bioblend.galaxy import GalaxyInstance

url, key, password = sys.argv[1:]
users = GalaxyInstance(url, key=key).users
user = (users.get_users() or [users.create_local_user("tester", "tester@example.org", password)])[0]
print(users.get_or_create_user_apikey(user["id"]))
END
}

start() {
    local tools state package port url bootstrap_key
    tools=$(realpath "$(dirname "$0")/../tools")
    VIRTUAL_ENV=$(realpath "$1")
    export VIRTUAL_ENV PATH=$VIRTUAL_ENV/bin:$PATH
    mkdir -p "$3"/{config,data}
    state=$(realpath "$3")
    # Galaxy finds the tools' requirement here, by its name and version.
    package=$state/dependencies/$("$2" --version | tr ' ' /)
    mkdir -p "$package/bin"
    ln -sf "$(realpath "$2")" "$package/bin/mlsupertree"
    cd "$state"
    port=$(python -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    url=http://127.0.0.1:$port
    bootstrap_key=$(secret)
    configure

    launch galaxy galaxy-web -c "$state/config/galaxy.yml" -b "127.0.0.1:$port"
    await galaxy curl -fs --noproxy '*' "$url/api/version"
    # The worker comes second, for the web process creates the database.
    GALAXY_CONFIG_FILE=$state/config/galaxy.yml C_FORCE_ROOT=1 launch celery \
        celery --app galaxy.celery worker --pool threads --concurrency 2 \
        --queues celery,galaxy.internal,galaxy.external --without-gossip --without-mingle --loglevel INFO
    await celery grep -s ' ready\.' celery.log
    user_key >key
    echo "$url" >url
    echo "Galaxy is at $url, after $SECONDS s."
}

case "${1:-} $#" in
"start 4" | "stop 2") "$@" ;;
*) sed -n '2,8s/^# \?//p' "$0" >&2 && exit 2 ;;
esac
