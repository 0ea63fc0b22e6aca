// SPDX-License-Identifier: GPL-2.0
#include <linux/mutex.h>
#include <linux/uaccess.h>

#include "fw/kernel/access.h"
#include "fw/kernel/compat.h"
#include "fw/kernel/daemon.h"
#include "fw/kernel/daemon_abi.h"
#include "fw/kernel/loan.h"
#include "fw/kernel/privilege.h"
#include "lib/log.h"
#include "lib/text.h"

#define ANSWER_TIMEOUT	(60 * HZ)

struct order {
	const struct tfw_tls_conf *conf;	/* NULL if there is none */
	u64 serial;			/* 0 until this manager has been given it */
	struct tfw_cert_names *names;	/* of a good answer */
	char error[768];		/* of a bad one */
};

/* Guards all that follows, and what each open file has become. */
static DEFINE_MUTEX(lock);
static struct order running, candidate;
static u64 last_serial;
static struct file *manager;
static struct eventfd_ctx *manager_bell;

static DECLARE_COMPLETION(answered);

static bool awaits_answer(const struct order *order)
{
	return order->conf && order->serial && !order->names && !order->error[0];
}

static void publish(void)
{
	lockdep_assert_held(&lock);
	tfw_loans_configure(running.serial, running.names, candidate.serial);
	if (manager)
		tfw_eventfd_signal(manager_bell);
}

/* The loans' own reference keeps the names until the next publish(). */
static void renew(struct order *order, const struct tfw_tls_conf *conf)
{
	tfw_cert_names_put(order->names);
	memset(order, 0, sizeof(*order));
	order->conf = conf;
}

static long attach(struct file *file, const struct tfw_daemon_attach __user *from)
{
	struct tfw_daemon_attach hello;
	struct eventfd_ctx *bell;

	if (copy_from_user(&hello, from, sizeof(hello)))
		return -EFAULT;
	if (hello.version != TFW_DAEMON_VERSION)
		return -EPROTO;
	if (manager)
		return -EBUSY;
	bell = eventfd_ctx_fdget(hello.eventfd);
	if (IS_ERR(bell))
		return PTR_ERR(bell);
	manager = file;
	manager_bell = bell;
	publish();
	return 0;
}

static void detach(void)
{
	tfw_eventfd_signal(manager_bell);
	eventfd_ctx_put(manager_bell);
	manager = NULL;
	renew(&running, running.conf);
	renew(&candidate, candidate.conf);
	publish();
	complete(&answered);
}

static long give_order(struct tfw_daemon_text __user *to)
{
	struct order *order = running.conf && !running.serial ? &running : &candidate;
	struct tfw_daemon_text text;
	bool fits;

	if (copy_from_user(&text, to, sizeof(text)))
		return -EFAULT;
	if (!order->conf || order->serial)
		return -EAGAIN;
	fits = text.len >= order->conf->order.len;
	text.serial = last_serial + 1;
	text.len = order->conf->order.len;
	text.running = order == &running;
	if (copy_to_user(to, &text, sizeof(text)) ||
	    (fits && copy_to_user(u64_to_user_ptr(text.data), order->conf->order.data, text.len)))
		return -EFAULT;
	if (!fits)
		return -EMSGSIZE;
	order->serial = ++last_serial;
	publish();
	return 0;
}

static void read_answer(struct order *order, struct tfw_str answer)
{
	struct tfw_str rest = answer, key, value;
	int err;

	if (tfw_item_next(&rest, &key, &value) && tfw_str_eq(key, TFW_STR("error"))) {
		tfw_text_printable(order->error, sizeof(order->error),
				   value.len ? value : TFW_STR("tempestad gives no cause"));
		return;
	}
	err = tfw_cert_names_read(&order->names, answer, order->conf->nr_certs);
	if (err)
		strscpy(order->error, err == -ENOMEM ? "out of memory for the certificates' names" :
			"the answer of tempestad makes no sense", sizeof(order->error));
}

static long take_answer(const struct tfw_daemon_text __user *from)
{
	struct tfw_daemon_text text;
	struct order *order;
	char *data;

	if (copy_from_user(&text, from, sizeof(text)))
		return -EFAULT;
	order = text.serial == running.serial ? &running : &candidate;
	if (text.serial != order->serial || !awaits_answer(order))
		return -ESTALE;
	if (!text.len || text.len > TFW_DAEMON_TEXT_MAX)
		return -EINVAL;
	data = vmemdup_user(u64_to_user_ptr(text.data), text.len);
	if (IS_ERR(data))
		return PTR_ERR(data);
	read_answer(order, tfw_str(data, text.len));
	kvfree(data);

	publish();
	if (order == &candidate)
		complete(&answered);
	else if (order->error[0])
		tfw_error("%s", order->error);
	return 0;
}

static long join(struct file *file, const struct tfw_daemon_join __user *from)
{
	struct tfw_borrower *borrower;
	struct tfw_daemon_join join;

	if (copy_from_user(&join, from, sizeof(join)))
		return -EFAULT;
	if (!join.serial || (join.serial != running.serial && join.serial != candidate.serial))
		return -ESTALE;
	borrower = tfw_borrower_new(&join);
	if (IS_ERR(borrower))
		return PTR_ERR(borrower);
	/* Pairs with daemon_ioctl(). */
	smp_store_release(&file->private_data, borrower);
	return 0;
}

static long manage(struct file *file, unsigned int command, void __user *arg)
{
	if (file->private_data)
		return -EPERM;
	if (file != manager && command == TFW_DAEMON_ATTACH)
		return attach(file, arg);
	if (file != manager && command == TFW_DAEMON_JOIN)
		return join(file, arg);
	if (file == manager && command == TFW_DAEMON_ORDER)
		return give_order(arg);
	if (file == manager && command == TFW_DAEMON_ANSWER)
		return take_answer(arg);
	if (file == manager && command == TFW_DAEMON_LOGS)
		return tfw_access_give_targets(arg);
	return -EINVAL;
}

static long daemon_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	/* Pairs with join(). */
	struct tfw_borrower *borrower = smp_load_acquire(&file->private_data);
	long ret;

	if (borrower)
		return tfw_borrower_ioctl(borrower, command, arg);
	mutex_lock(&lock);
	ret = manage(file, command, (void __user *)arg);
	mutex_unlock(&lock);
	return ret;
}

static int daemon_open(struct inode *inode, struct file *file)
{
	return tfw_is_operator() ? nonseekable_open(inode, file) : -EPERM;
}

static int daemon_release(struct inode *inode, struct file *file)
{
	if (file->private_data) {
		tfw_borrower_free(file->private_data);
		return 0;
	}
	mutex_lock(&lock);
	if (file == manager)
		detach();
	mutex_unlock(&lock);
	return 0;
}

const struct proc_ops tfw_daemon_ops = {
	.proc_open	= daemon_open,
	.proc_ioctl	= daemon_ioctl,
	.proc_release	= daemon_release,
};

int tfw_daemon_prepare(const struct tfw_config *config)
{
	bool asked;
	int err = 0;

	if (!config->tls.order.len)
		return 0;
	mutex_lock(&lock);
	renew(&candidate, &config->tls);
	reinit_completion(&answered);
	publish();
	asked = manager;
	mutex_unlock(&lock);
	if (!asked) {
		tfw_notice("TLS is refused until tempestad runs");
		return 0;
	}

	wait_for_completion_killable_timeout(&answered, ANSWER_TIMEOUT);
	mutex_lock(&lock);
	if (!candidate.names) {
		tfw_error("%s", candidate.error[0] ? candidate.error :
			  "tempestad has not answered about the certificates");
		err = candidate.error[0] ? -EINVAL : -ETIMEDOUT;
	}
	mutex_unlock(&lock);
	return err;
}

void tfw_daemon_abort(void)
{
	mutex_lock(&lock);
	renew(&candidate, NULL);
	publish();
	mutex_unlock(&lock);
}

void tfw_daemon_commit(void)
{
	mutex_lock(&lock);
	renew(&running, NULL);
	running = candidate;
	memset(&candidate, 0, sizeof(candidate));
	publish();
	mutex_unlock(&lock);
}

bool tfw_daemon_is_attached(void)
{
	bool attached;

	mutex_lock(&lock);
	attached = manager;
	mutex_unlock(&lock);
	return attached;
}

void tfw_daemon_show(struct seq_file *seq, const char *before)
{
	mutex_lock(&lock);
	if (running.conf && !running.names)
		seq_printf(seq, "%sTLS is refused: %s\n", before,
			   !manager ? "tempestad is not running" :
			   running.error[0] ? running.error : "tempestad is loading the certificates");
	mutex_unlock(&lock);
}
