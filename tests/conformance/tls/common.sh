# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For scripts that run as the COMMAND of "scripts/vm run", without --config.
: "${VM_CONTROL:?run this as the COMMAND of scripts/vm run}"
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../..")
PATH=$PATH:/usr/sbin
unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY

# Not $TMPDIR, which the guest may not see.
work=$(mktemp -d /tmp/tempesta-tls.XXXXXX)
servers=()
trap 'kill "${servers[@]}" 2>/dev/null || :; wait; rm -rf "$work"' EXIT
cd "$work" || exit

guest() {
	"$root/scripts/vm" exec "$@"
}

serve() {
	"$@" &
	servers+=($!)
}

await() {
	curl -qfs -o /dev/null --retry 60 --retry-delay 1 --retry-connrefused "$@"
}

start_origin() {
	serve nginx -e stderr -p "$work" -c "$root/tests/conformance/h2spec/origin.conf"
	await http://192.0.2.1:9000/
}

# certify NAME NAMES OPTIONS...: NAME.crt and NAME.key, by "openssl req OPTIONS".
certify() {
	openssl req -x509 -config /dev/null -noenc -days 90 -subj "/CN=${2#*:}" \
		-addext "subjectAltName=$2" -out "$1.crt" -keyout "$1.key" \
		"${@:3}" 2>openssl.log || { cat openssl.log; false; }
}
# shellcheck disable=SC2034 # for the scripts that source this
ecdsa=(-newkey ec -pkeyopt ec_paramgen_curve:P-256)

# Loads the module with ./tempesta.conf, and starts the daemon.
start_proxy() {
	guest sh -c "insmod \$MODULE config=$work/tempesta.conf"
	guest sh -c 'tempestad --background --pidfile /run/tempestad.pid \
		>/run/tempestad.log 2>&1 || { cat /run/tempestad.log; false; }'
}

stop_proxy() {
	guest sh -c "kill \$(cat /run/tempestad.pid) && rmmod tempesta"
}
