// SPDX-License-Identifier: GPL-2.0
/* Peeking, for any transport in user space: the bytes wait in the input. */
#include "fw/transport.h"

u32 tfw_transport_peek(struct tfw_conn *conn, void *to, u32 len)
{
	if (!conn->in.len && tfw_conn_readable(conn))
		tfw_transport_recv(conn, 1);
	len = min(len, conn->in.len);
	tfw_buf_peek(&conn->in, to, len);
	return len;
}

void tfw_transport_skip(struct tfw_conn *conn, u32 len)
{
	assert(len && len <= conn->in.len);
	tfw_buf_drop(&conn->in, len);
}
