access_log off;
keepalive_requests 1000000000;
keepalive_timeout 1h;
large_client_header_buffers 4 64k;

client_body_temp_path temp;
fastcgi_temp_path temp;
proxy_temp_path temp;
scgi_temp_path temp;
uwsgi_temp_path temp;
