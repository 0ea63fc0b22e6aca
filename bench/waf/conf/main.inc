master_process off;
daemon off;
pid nginx.pid;
error_log stderr crit;

events { }
