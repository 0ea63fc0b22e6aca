// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "tools/tempestad/batch.h"
#include "tools/tempestad/crew.h"
#include "tools/tempestad/report.h"
#include "tools/tempestad/writer.h"

#define READ_ROOM	(4 * TFW_LOG_RING)
#define WRITE_SIZE	SZ_128K
/* A finishing writer does not chase a busy module for ever. */
#define LAST_READS	64
#define REOPEN_MS	3000

static sig_atomic_t told;
static struct tfw_daemon_log_news news;

static void note_signal(int signal)
{
	WRITE_ONCE(told, signal);
}

void tfw_writer_prepare(void)
{
	const struct sigaction interrupt = { .sa_handler = note_signal };

	sigaction(TFW_WRITER_LEAVE, &interrupt, NULL);
	sigaction(TFW_WRITER_FINISH, &interrupt, NULL);
	signal(SIGXFSZ, SIG_IGN);
	tzset();
}

static void write_lines(struct tfw_log *log, const char *p, const char *end)
{
	if (log->torn && write(log->fd, "\n", 1) == 1)
		log->torn = false;
	while (p < end && log->fd >= 0) {
		ssize_t len = write(log->fd, p, end - p);

		if (len < 0 && errno == EINTR)
			continue;
		log->error = len < 0 ? errno : 0;
		if (len <= 0)
			break;
		p += len;
		log->torn = p[-1] != '\n';
	}
	for (; p < end; p++)
		news.lost += *p == '\n';
}

static void write_batch(struct tfw_log *log, const char *records, size_t len)
{
	static char lines[WRITE_SIZE + TFW_LINE_MAX + 1];
	static struct tfw_scribe scribe;
	static struct tfw_batch batch;
	const struct tfw_record *record;
	time_t now = time(NULL);
	char *p = lines;

	scribe.zone = localtime_r(&now, &(struct tm){})->tm_gmtoff;
	if (!tfw_batch_open(&batch, records, len))
		tfw_die("the module's records make no sense");
	while ((record = tfw_batch_next(&batch))) {
		p = tfw_write_line(&scribe, p, record, log->target->format);
		*p++ = '\n';
		if (p - lines >= WRITE_SIZE) {
			write_lines(log, lines, p);
			p = lines;
		}
	}
	write_lines(log, lines, p);
}

static void tell_module(int ring, const struct tfw_log *logs, unsigned int nr_logs, bool is_retry)
{
	static bool has_told;
	char fault[sizeof(news.fault)] = "";

	for (const struct tfw_log *log = logs; log < logs + nr_logs; log++)
		if (log->error)
			snprintf(fault, sizeof(fault), "%.160s: %s",
				 *log->target->path ? log->target->path : "the journal",
				 strerror(log->error));
	if (has_told && !news.lost && !strcmp(fault, news.fault))
		return;
	if (*fault && strcmp(fault, news.fault) && (has_told || !is_retry))
		tfw_report("cannot write the access log: %s", fault);
	memcpy(news.fault, fault, sizeof(fault));
	has_told = write(ring, &news, sizeof(news)) > 0;
	news.lost = 0;
}

/* Only the next writer, which starts as root, can open a log anew. */
static bool must_reopen(const struct tfw_log *logs, unsigned int nr_logs, int64_t age)
{
	while (nr_logs--)
		if (logs[nr_logs].error == EPIPE || (logs[nr_logs].fd < 0 && age >= REOPEN_MS))
			return true;
	return false;
}

void tfw_writer_run(int ring, struct tfw_log *logs, unsigned int nr_logs, bool is_retry)
{
	static u64 records[READ_ROOM / sizeof(u64)];
	int64_t born = tfw_now_ms();
	unsigned int last_reads = 0;

	for (;;) {
		ssize_t len;

		tell_module(ring, logs, nr_logs, is_retry);
		if (READ_ONCE(told) == TFW_WRITER_LEAVE ||
		    must_reopen(logs, nr_logs, tfw_now_ms() - born))
			break;
		if (READ_ONCE(told) && (++last_reads > LAST_READS || fcntl(ring, F_SETFL, O_NONBLOCK)))
			break;
		len = read(ring, records, sizeof(records));
		/* Any other error means that the module is gone. */
		if (len <= 0 && (last_reads || !len || (errno != EAGAIN && errno != EINTR)))
			break;
		for (unsigned int i = 0; len > 0 && i < nr_logs; i++)
			write_batch(&logs[i], (const char *)records, len);
	}
	_exit(EXIT_SUCCESS);
}
