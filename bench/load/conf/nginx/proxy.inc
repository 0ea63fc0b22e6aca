proxy_pass http://origin;
proxy_http_version 1.1;
proxy_set_header Connection "";
proxy_set_header Host $http_host;
proxy_set_header Via "1.1 nginx";
proxy_set_header X-Forwarded-For $remote_addr;
proxy_set_header X-Forwarded-Proto $scheme;

# A large body moves in few system calls, and never
# through a file.
proxy_buffers 8 256k;
proxy_max_temp_file_size 0;
