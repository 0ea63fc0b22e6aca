access_log off;
keepalive_requests 1000000000;

client_body_temp_path temp;
fastcgi_temp_path temp;
proxy_temp_path temp;
scgi_temp_path temp;
uwsgi_temp_path temp;

upstream origin {
	server 192.0.2.1:9000;
	keepalive 512;
	keepalive_requests 1000000000;
}
