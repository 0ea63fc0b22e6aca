ssl_certificate /run/tls/cert.pem;
ssl_certificate_key /run/tls/key.pem;
ssl_protocols TLSv1.3;

# Sessions are kept in tickets alone, and a client gets one.
ssl_session_cache off;
ssl_session_timeout 1h;
ssl_conf_command NumTickets 1;

# A large file is read in few system calls.
output_buffers 1 256k;
