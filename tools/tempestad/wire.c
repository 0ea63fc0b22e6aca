// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "tools/tempestad/wire.h"

static struct bio_method_st *method;

static struct {
	char data[4096];
	size_t len, used;
	bool peeked;
} in;

/* Without read-ahead, OpenSSL asks for no byte beyond the record that it needs. */
static int bio_read(BIO *bio, char *to, size_t room, size_t *got)
{
	*got = in.len - in.used < room ? in.len - in.used : room;
	BIO_clear_retry_flags(bio);
	if (!*got) {
		BIO_set_retry_read(bio);
		return 0;
	}
	memcpy(to, in.data + in.used, *got);
	in.used += *got;
	return 1;
}

static int bio_write(BIO *bio, const char *from, size_t len, size_t *taken)
{
	struct tfw_wire *wire = BIO_get_data(bio);
	char *out = realloc(wire->out, wire->out_len + len + 1);

	BIO_clear_retry_flags(bio);
	if (!out)
		return 0;
	memcpy(out + wire->out_len, from, len);
	wire->out = out;
	wire->out_len += len;
	*taken = len;
	return 1;
}

static long bio_control(BIO *bio, int command, long number, void *pointer)
{
	return command == BIO_CTRL_FLUSH;
}

bool tfw_wire_init(void)
{
	method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "borrowed socket");
	return method && BIO_meth_set_read_ex(method, bio_read) &&
	       BIO_meth_set_write_ex(method, bio_write) && BIO_meth_set_ctrl(method, bio_control);
}

BIO *tfw_wire_bio(struct tfw_wire *wire)
{
	BIO *bio = BIO_new(method);

	if (bio) {
		BIO_set_data(bio, wire);
		BIO_set_init(bio, 1);
	}
	return bio;
}

void tfw_wire_free(struct tfw_wire *wire)
{
	free(wire->out);
}

bool tfw_wire_begin_turn(struct tfw_wire *wire)
{
	ssize_t n = recv(wire->fd, in.data, sizeof(in.data), wire->answered ? MSG_PEEK : 0);

	in.len = n > 0 ? n : 0;
	in.used = 0;
	in.peeked = wire->answered;
	return n > 0 || (n < 0 && errno == EAGAIN);
}

bool tfw_wire_end_turn(struct tfw_wire *wire)
{
	if (!in.peeked)
		return in.used == in.len;
	return !in.used || recv(wire->fd, in.data, in.used, MSG_TRUNC) == (ssize_t)in.used;
}

bool tfw_wire_flush(struct tfw_wire *wire)
{
	ssize_t n;

	if (!wire->out_len)
		return true;
	wire->answered = true;
	n = send(wire->fd, wire->out + wire->out_sent, wire->out_len - wire->out_sent,
		 MSG_NOSIGNAL);
	if (n < 0)
		return errno == EAGAIN;
	wire->out_sent += n;
	if (wire->out_sent == wire->out_len) {
		wire->out_len = 0;
		wire->out_sent = 0;
	}
	return true;
}
