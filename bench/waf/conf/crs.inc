# ModSecurity with the Core Rule Set as it comes. Like the module, it inspects only
# requests. The 910 file needs a GeoIP database, and the status engine calls home.
client_body_buffer_size 256k;
modsecurity on;
modsecurity_rules '
	SecRuleEngine On
	SecStatusEngine Off
	SecAuditEngine Off
	SecRequestBodyAccess On
	SecResponseBodyAccess Off
	SecUnicodeMapFile /etc/nginx/unicode.mapping 20127
	SecRule REQUEST_HEADERS:Content-Type "^(?:application|text)/xml" "id:200000,phase:1,t:lowercase,pass,nolog,ctl:requestBodyProcessor=XML"
	SecRule REQUEST_HEADERS:Content-Type "^application/json" "id:200001,phase:1,t:lowercase,pass,nolog,ctl:requestBodyProcessor=JSON"
	SecRule REQBODY_ERROR "!@eq 0" "id:200002,phase:2,deny,status:400"
	Include /etc/modsecurity/crs/crs-setup.conf
	Include /usr/share/modsecurity-crs/rules/REQUEST-90*.conf
	Include /usr/share/modsecurity-crs/rules/REQUEST-911*.conf
	Include /usr/share/modsecurity-crs/rules/REQUEST-912*.conf
	Include /usr/share/modsecurity-crs/rules/REQUEST-913*.conf
	Include /usr/share/modsecurity-crs/rules/REQUEST-92*.conf
	Include /usr/share/modsecurity-crs/rules/REQUEST-93*.conf
	Include /usr/share/modsecurity-crs/rules/REQUEST-94*.conf
';
