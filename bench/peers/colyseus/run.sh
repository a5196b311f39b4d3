#!/usr/bin/env bash
# Runs the arena workload against Colyseus and prints one JSON line.
set -euo pipefail
cd "$(dirname "$0")"

matches=${1:-} seconds=${2:-} mode=${3:-quantised}
export WARMUP=${WARMUP:-5}
if ! [[ $matches =~ ^[1-9][0-9]*$ && $seconds =~ ^[1-9][0-9]*$ && $WARMUP =~ ^[1-9][0-9]*$ && $mode =~ ^(float|quantised)$ ]]; then
  echo "usage: [WARMUP=SECONDS] run.sh MATCHES SECONDS [float|quantised]" >&2
  exit 2
fi
if (( $(node -p 'parseInt(process.versions.node)') < 22 )); then
  echo "Colyseus 0.18 needs Node 22 or newer" >&2
  exit 2
fi
[[ -f node_modules/.package-lock.json ]] || npm install --ignore-scripts --no-audit --no-fund --no-update-notifier >&2
ulimit -n "$(ulimit -Hn)"

# Both processes end with the script, or at this limit if that is killed outright. They stay in its process group.
limit=$((WARMUP + seconds + 45))
export NODE_ENV=production
exec 3< <(exec timeout --foreground "$limit" taskset -c "${SERVER_CORE:-0}" bash -c 'echo $$; exec node server.js "$0"' "$mode")
read -r server <&3
trap 'kill "$server" $(jobs -p) 2>/dev/null || true' EXIT TERM
read -r port <&3
timeout --foreground "$limit" taskset -c "${DRIVER_CORE:-1}" node driver.js "$port" "$server" "$matches" "$seconds" "$mode" &
wait $!
