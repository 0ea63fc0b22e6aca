"""HTTPS: handshakes, certificates, tickets, records, and tempestad's life."""
