worker_processes 1;
daemon off;
pid nginx.pid;
error_log stderr crit;

events {
	worker_connections 16384;
	multi_accept on;
}
