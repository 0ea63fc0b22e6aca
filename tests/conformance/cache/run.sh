#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Runs the HTTP caching tests against the module, nginx and Varnish, under
# "scripts/vm run --config tempesta.conf". With --fetch it only downloads them.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
PATH=$PATH:/usr/sbin

version=0.4.5
prefix=$("$here/../../../scripts/cache" root)/http-cache-tests-$version
suite=$prefix/node_modules/http-cache-tests
if [ "${1-}" = --fetch ]; then
	[ ! -e "$prefix/done" ] || exit 0
	echo "installing http-cache-tests into $prefix" >&2
	npm install --silent --ignore-scripts --no-audit --prefix "$prefix" \
		http-cache-tests@$version
	exec touch "$prefix/done"
fi

# The suite's origin listens on every interface.
: "${VM_TAP:?this runs only in the private network of scripts/vm}"
work=$(mktemp -d)
servers=()
trap 'kill "${servers[@]}"; wait; rm -rf "$work"' EXIT

cd "$suite"
npm_config_protocol=http npm_config_port=9000 npm_config_pidfile=$work/origin.pid \
	node server/server.mjs >"$work/origin.log" 2>&1 &
servers+=($!)
nginx -e "$work/nginx.log" -p "$work" -c "$here/nginx.conf" &
servers+=($!)
# No lifetime but the origin's.
varnishd -F -j none -T none -n "$work/varnish" -a 127.0.0.1:8002 -b 192.0.2.1:9000 \
	-p default_ttl=0 -p default_grace=0 -p default_keep=3600 \
	>"$work/varnish.log" 2>&1 &
servers+=($!)

declare -A caches=(
	[tempesta]=192.0.2.2 [nginx]=127.0.0.1:8001 [varnish]=127.0.0.1:8002
)
for address in 192.0.2.1:9000 "${caches[@]}"; do
	curl -sS -o /dev/null --retry 30 --retry-delay 1 --retry-connrefused \
		"http://$address/" 2>"$work/curl.log" || { cat "$work"/*.log; exit 1; }
done
clients=()
for name in "${!caches[@]}"; do
	npm_config_base=http://${caches[$name]} npm_package_config_id='' \
		node --no-warnings cli.mjs >"$work/$name.json" &
	clients+=($!)
done
wait "${clients[@]}"
node "$here/score.mjs" "$suite" "$work" tempesta nginx varnish
