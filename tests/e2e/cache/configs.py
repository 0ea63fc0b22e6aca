"""Another configuration costs a loading of the module, and a location nothing."""

from harness import GUEST6, HOST, MB, config

CACHE_SIZE = 16 * MB
MAX_OBJECT = 1 * MB

_COMMON = f"""
listen [{GUEST6}]:80 proto=http,h2c;
server {HOST}:9000;
cache_size 16M;
"""

MAIN = config(
    servers=f"""{_COMMON}
srv_group down {{ server {HOST}:9009; }}

grace_shutdown_time 1s;

cache 2;
cache_lock_timeout 0;
cache_max_object_size 1M;
cache_purge;
cache_purge_acl 198.51.100.0/24 {HOST};

cache_bypass prefix "/admin" "/login";
cache_bypass suffix ".php";
cache_fulfill eq "/api/catalog";
cache_bypass prefix "/api/";
cache_fulfill * *;
cache_resp_hdr_del X-Top;
cache_use_stale 418;
cache_key_ignore_query top;

location prefix "/admin/open/" {{ cache_fulfill suffix ".css"; }}
location prefix "/cookies/" {{ cache_with_cookies; }}
location prefix "/del/" {{ cache_resp_hdr_del set-cookie X-Debug; }}
location prefix "/query/" {{ cache_key_ignore_query utm_* fbclid; }}
location prefix "/stale/" {{ cache_use_stale 404 5*; }}
location prefix "/ignore/bars/" {{ cache_control_ignore no-store private no-cache; }}
location prefix "/ignore/times/" {{ cache_control_ignore max-age s-maxage; }}
location prefix "/ignore/rest/" {{
    cache_control_ignore public must-revalidate;
    cache_control_ignore proxy-revalidate no-transform;
}}

vhost heir.test {{ proxy_pass default; }}
vhost down.test {{ proxy_pass down; }}
vhost picky.test {{
    proxy_pass default;
    cache_fulfill prefix "/static/" "/admin/";
    location prefix "/static/live/" {{ cache_bypass suffix ".json"; }}
    location prefix "/extra/" {{ cache_fulfill * *; }}
}}
vhost own.test {{
    proxy_pass default;
    location prefix "/heir/" {{ }}
    location prefix "/own/" {{
        cache_resp_hdr_del X-Location;
        cache_use_stale 410;
        cache_key_ignore_query location;
        cache_control_ignore no-store;
        cache_with_cookies off;
    }}
    cache_resp_hdr_del X-Vhost;
    cache_use_stale 404;
    cache_key_ignore_query vhost;
    cache_control_ignore private;
    cache_with_cookies on;
}}
"""
)

# The other choice, for each directive that stands only at the top.
OTHER = config(
    servers=f"""{_COMMON}
cache 1;
cache_lock_timeout 1;
cache_methods GET POST;
cache_ttl 1000;
cache_max_object_size 8M;
cache_purge immediate;
cache_purge_acl 192.0.2.0/24 2001:db8::/64;

cache_fulfill * *;
cache_control_ignore no-cache;
cache_with_cookies;

vhost heir.test {{ proxy_pass default; }}
"""
)
