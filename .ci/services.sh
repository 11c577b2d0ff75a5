# A PostgreSQL and a Redis of the step's own, on free ports, stopped when the step ends.

free_port() {
    python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# PostgreSQL refuses to run as root.
as_database_owner() {
    if ((EUID == 0)); then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

need_services() {
    need_debian postgresql redis-server
    POSTGRES_BIN=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
    POSTGRES_DIR=$(as_database_owner mktemp -d /tmp/inventory-postgres.XXXXXX)
    trap stop_services EXIT

    local port
    port=$(free_port)
    as_database_owner "$POSTGRES_BIN/initdb" --pgdata "$POSTGRES_DIR" --username postgres \
        --auth trust --encoding UTF8 --locale C.UTF-8 --no-sync >/dev/null
    as_database_owner "$POSTGRES_BIN/pg_ctl" start --silent --pgdata "$POSTGRES_DIR" \
        --log "$POSTGRES_DIR/log" \
        --options "-h 127.0.0.1 -p $port -k $POSTGRES_DIR -c fsync=off -c max_connections=200"
    "$POSTGRES_BIN/createdb" --host 127.0.0.1 --port "$port" --username postgres inventory
    export DATABASE_URL="postgres://postgres@127.0.0.1:$port/inventory"

    port=$(free_port)
    redis-server --bind 127.0.0.1 --port "$port" --save '' --dir "$SCRATCH" >"$SCRATCH/redis.log" &
    REDIS_PID=$!
    until redis-cli -p "$port" ping >/dev/null 2>&1; do
        kill -0 "$REDIS_PID" || fail "Redis did not start: $(cat "$SCRATCH/redis.log")"
        sleep 0.1
    done
    export REDIS_URL="redis://127.0.0.1:$port/0"
    export PATH="$PATH:$POSTGRES_BIN"
}

stop_services() {
    if [[ -n ${REDIS_PID:-} ]]; then kill "$REDIS_PID" && wait "$REDIS_PID" || true; fi
    as_database_owner "$POSTGRES_BIN/pg_ctl" stop --silent --pgdata "$POSTGRES_DIR" --mode fast ||
        true
    rm -rf "$POSTGRES_DIR"
}
