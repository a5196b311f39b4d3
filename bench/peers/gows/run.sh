#!/usr/bin/env bash
# Runs the arena workload against the hand-written Go server and prints one JSON line.
set -euo pipefail
cd "$(dirname "$0")"

matches=${1:-} seconds=${2:-} mode=${3:-quantised} warmup=${WARMUP:-5}
if ! [[ $matches =~ ^[1-9][0-9]*$ && $seconds =~ ^[1-9][0-9]*$ && $warmup =~ ^[1-9][0-9]*$ && $mode =~ ^(float|quantised|packed)$ ]]; then
  echo "usage: [WARMUP=SECONDS] run.sh MATCHES SECONDS [float|quantised|packed]" >&2
  exit 2
fi
go build -o bin/ ./server ./driver
ulimit -n "$(ulimit -Hn)"

# Both processes end with the script, or at this limit if that is killed outright. They stay in its process group.
limit=$((warmup + seconds + 45))
exec 3< <(exec timeout --foreground "$limit" taskset -c "${SERVER_CORE:-0}" bash -c 'echo $$; exec bin/server "$0"' "$mode")
read -r server <&3
trap 'kill "$server" $(jobs -p) 2>/dev/null || true' EXIT TERM
read -r port <&3
timeout --foreground "$limit" taskset -c "${DRIVER_CORE:-1}" bin/driver "$port" "$server" "$matches" "$seconds" "$warmup" "$mode" &
wait $!
