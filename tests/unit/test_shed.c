// SPDX-License-Identifier: GPL-2.0
/* Whom the shedder picks. */
#include "fw/shed.h"
#include "tests/mock/net.h"
#include "tests/unit/unit.h"

#define CONFIG	"listen 80; server 192.0.2.1:1; keepalive_timeout 1h; server_read_timeout 1h;"
#define GET	"GET / HTTP/1.1\r\nHost: a\r\n\r\n"
#define HEAD	"HTTP/1.1 200 OK\r\nContent-Length: 9999999\r\n\r\n"

static const char zeroes[SZ_256K];

/* One that has had @len bytes of a long response, and has room for @room. */
static struct mock_peer *downloader(u32 len, u32 room)
{
	struct mock_peer *client = mock_client(), *origin = client + 1;

	mock_set_room(client, room);
	mock_say(client, GET);
	mock_connect(origin);
	mock_say(origin, HEAD);
	mock_send(origin, zeroes, len);
	return client;
}

/*
 * Runs a shedder under a limit that leaves it @excess bytes to free, beside another core
 * whose worst client has the rank @elsewhere, and which never runs. It takes @ms.
 */
static void shed_beside(long excess, u8 elsewhere, u32 ms)
{
	static struct tfw_core other_core;
	unsigned long limit = tfw_mem_limit;
	struct tfw_shedder shedder, other;

	tfw_mem_limit = (atomic_long_read(&tfw_mem_used) - excess) / TFW_SHED_UNTIL * 16;
	tfw_core_init(&other_core, 1, 0);
	tfw_shedder_init(&other, &other_core, NULL);
	other.lowest = elsewhere;
	tfw_shedder_init(&shedder, tfw_core(), &other);
	tfw_task_post(&shedder.task);
	mock_sleep(0);
	mock_sleep(ms);
	tfw_task_cancel(&shedder.task);
	tfw_mem_limit = limit;
}

static void shed(long excess)
{
	shed_beside(excess, U8_MAX, 0);
}

TEST(spare_memory_goes_before_any_client)
{
	struct mock_peer *client;

	mock_start(CONFIG);
	client = mock_client();
	mock_sleep(5000);
	shed(SZ_4K);
	CHECK(client->conn);
	mock_stop();
}

TEST(an_idle_client_goes_before_a_busy_one)
{
	struct mock_peer *busy, *idle;

	mock_start(CONFIG);
	busy = downloader(100, U32_MAX);
	idle = mock_client();
	mock_say(idle, GET);
	mock_connect(idle + 1);
	mock_say(idle + 1, "HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n");
	mock_sleep(5000);
	tfw_core_trim();
	shed(64);
	CHECK(busy->conn && idle->got_rst);
	mock_stop();
}

TEST(a_newcomer_that_hoards_goes_before_a_slow_reader)
{
	struct mock_peer *slow, *hoarder;

	mock_start(CONFIG);
	slow = downloader(SZ_8K, U32_MAX);
	mock_sleep(5000);
	hoarder = downloader(SZ_256K, 1000);
	tfw_core_trim();
	shed(SZ_64K);
	CHECK(slow->conn && hoarder->got_rst);
	mock_stop();
}

TEST(a_fast_client_is_never_shed)
{
	struct mock_peer *fast, *slow;

	mock_start(CONFIG);
	fast = downloader(SZ_256K, U32_MAX);
	slow = downloader(SZ_64K, U32_MAX);
	mock_sleep(2500);
	shed(atomic_long_read(&tfw_mem_used));
	CHECK(fast->conn && slow->got_rst);
	mock_stop();
}

static bool is_shed_beside(u8 elsewhere, u32 ms)
{
	struct mock_peer *slow;
	bool gone;

	mock_start(CONFIG);
	slow = downloader(SZ_8K, U32_MAX);
	mock_sleep(5000);
	tfw_core_trim();
	shed_beside(64, elsewhere, ms);
	gone = slow->got_rst;
	mock_stop();
	return gone;
}

TEST(a_client_stays_while_another_core_has_a_worse_one)
{
	CHECK(!is_shed_beside(10, 50));
	CHECK(is_shed_beside(20, 0));
}

TEST(a_core_that_does_not_run_is_not_awaited_for_long)
{
	CHECK(is_shed_beside(0, 200));
}

TEST(a_client_that_has_just_come_outlasts_a_half_sent_head)
{
	struct mock_peer *slow, *fresh;

	mock_start(CONFIG);
	slow = mock_client();
	mock_say(slow, "GET / HT");
	mock_sleep(1000);
	fresh = mock_client();
	tfw_core_trim();
	shed(64);
	CHECK(fresh->conn && slow->got_rst);
	mock_stop();
}
