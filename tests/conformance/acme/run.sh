#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# run.sh [testssl] [certbot], under "scripts/vm run"; by default both.
#
#   testssl  testssl.sh finds nothing of medium severity or above.
#   certbot  certbot gets a certificate from Pebble through the proxy, and renews it.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/conformance/tls/common.sh
. "$here/../tls/common.sh"

name=www.site.test

fail() {
	echo "$0: $*" >&2
	exit 1
}

check_testssl() {
	# The list of revocations has to be named, and is never fetched.
	local issued=(-CA root.crt -CAkey root.key -addext extendedKeyUsage=serverAuth
		-addext "crlDistributionPoints=URI:http://$name/crl")

	certify root DNS:root.test "${ecdsa[@]}" -addext basicConstraints=critical,CA:true
	certify ecdsa DNS:$name "${ecdsa[@]}" "${issued[@]}"
	certify rsa DNS:$name -newkey rsa:2048 "${issued[@]}"
	cp "$here/testssl.conf" tempesta.conf
	start_proxy

	testssl --nodns none --ip 192.0.2.2 --add-ca root.crt --warnings batch \
		--quiet --color 0 --jsonfile findings.json "https://$name/" </dev/null
	python3 - findings.json <<-'END'
		import json, sys
		findings = json.load(open(sys.argv[1]))
		grave = {"MEDIUM", "HIGH", "CRITICAL", "FATAL"}
		bad = [finding for finding in findings if finding["severity"] in grave]
		seen = {finding["id"] for finding in findings}
		bad += [f"no {id}" for id in ("TLS1_3", "RC4", "scanTime") if id not in seen]
		sys.exit("\n".join(map(str, bad)) or 0)
	END
	stop_proxy
	echo "testssl.sh has found nothing of medium severity or above."
}

start_pebble() {
	certify pebble IP:127.0.0.1 "${ecdsa[@]}"
	serve pebble-challtestsrv -dns01 127.0.0.1:8053 -management 127.0.0.1:8055 \
		-defaultIPv4 192.0.2.2 -defaultIPv6 '' -http01 '' -https01 '' \
		-tlsalpn01 '' >dns.log
	# The renewal is to be challenged anew.
	serve env PEBBLE_AUTHZREUSE=0 PEBBLE_VA_NOSLEEP=1 PEBBLE_WFE_NONCEREJECT=0 \
		pebble -config "$here/pebble.json" -dnsserver 127.0.0.1:8053 >pebble.log
	await -X POST -d '{"host": "none.test"}' http://127.0.0.1:8055/clear-a
	await --cacert pebble.crt https://127.0.0.1:14000/dir
	await --cacert pebble.crt https://127.0.0.1:15000/roots/0
	curl -qfsS --cacert pebble.crt -o acme-root.crt https://127.0.0.1:15000/roots/0
}

run_certbot() {
	REQUESTS_CA_BUNDLE=$work/pebble.crt certbot "$@" --non-interactive \
		--server https://127.0.0.1:14000/dir --config-dir "$work/letsencrypt" \
		--work-dir "$work/certbot" --logs-dir "$work/certbot"
}

# Follows the redirect, checks the page and the certificate, and prints its serial.
served_serial() {
	local landed serial

	landed=$(curl -qfsSL --cacert acme-root.crt --connect-to ::192.0.2.2: -o page \
		-w '%{url_effective}' "http://$name/a?b")
	[ "$landed" = "https://$name/a?b" ] || fail "HTTP leads to $landed"
	grep -q 'Hello from the origin' page || fail "the page is not the origin's"

	serial=$(openssl s_client -connect 192.0.2.2:443 -servername $name \
		</dev/null 2>/dev/null | openssl x509 -noout -serial)
	[ "$serial" = "$(openssl x509 -noout -serial -in "$live/cert.pem")" ] ||
		fail "the certificate that is served is not certbot's latest"
	echo "$serial"
}

check_certbot() {
	local live=$work/letsencrypt/live/$name first second
	local reload=(sysctl -w net.tempesta.state=start)
	local stranger=(setpriv --reuid 65534 --regid 65534 --clear-groups)

	start_pebble
	grep -v '# later$' "$here/tempesta.conf" >tempesta.conf
	start_proxy
	run_certbot certonly --agree-tos --register-unsafely-without-email -d $name \
		--standalone --http-01-address 192.0.2.1 --http-01-port 8402 \
		--deploy-hook "$root/scripts/vm exec ${reload[*]}"
	cp "$here/tempesta.conf" .
	guest "${reload[@]}"
	first=$(served_serial)

	run_certbot renew --force-renewal --no-random-sleep-on-renew
	second=$(served_serial)
	[ "$first" != "$second" ] || fail "the certificate is still the first"

	chmod 755 "$work"
	guest "${stranger[@]}" cat tempesta.conf >/dev/null
	! guest "${stranger[@]}" cat "$live/privkey.pem" >/dev/null 2>&1 ||
		fail "anyone can read the key"
	stop_proxy
	echo "certbot has got and renewed a certificate: $first, then $second."
}

[ $# -gt 0 ] || set -- testssl certbot
for check; do
	[[ $check =~ ^(testssl|certbot)$ ]] || fail "the checks are testssl and certbot"
done
start_origin
for check; do
	"check_$check"
done
