# The files are in tmpfs, and stay open.
proxy_cache_path cache keys_zone=hits:8m use_temp_path=off;
proxy_cache hits;
open_file_cache max=64;
open_file_cache_valid 1h;
sendfile on;
tcp_nopush on;
