#!/bin/sh
# Rewrite reports/sample.html and docs/report.png from `triage demo`. Needs Chromium on PATH.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$root/.venv/bin/triage" demo
cp triage-demo/*.html "$root/reports/sample.html"

# Chromium does not start as root with its sandbox on.
[ "$(id -u)" -ne 0 ] || set -- --no-sandbox
chromium "$@" --headless --disable-gpu --disable-background-networking --disable-component-update \
    --disable-sync --disable-quic --no-first-run --user-data-dir="$scratch/profile" \
    --hide-scrollbars --disable-lcd-text --window-size=1280,1520 \
    --screenshot="$root/docs/report.png" "file://$root/reports/sample.html" 2>/dev/null
