// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>

#include "fw/kernel/compat.h"
#include "fw/kernel/loan.h"

#define MAX_QUEUED	1024

struct tfw_borrower {
	struct list_head link;
	struct list_head loans;
	struct eventfd_ctx *bell;
	u64 serial;
	u32 cpu;
	bool sleeps;			/* it has found the queue empty */
	bool allowed;
	struct completion replied;
};

static DEFINE_SPINLOCK(lock);
static LIST_HEAD(queue);
static LIST_HEAD(borrowers);
static DEFINE_XARRAY_ALLOC1(loans);
static u32 nr_queued, next_id;
static u64 serving, standing_by;
static struct tfw_cert_names *names;

static void ring(struct tfw_borrower *borrower)
{
	borrower->sleeps = false;
	tfw_eventfd_signal(borrower->bell);
}

/* Those who are awake will look at the queue again by themselves. */
static void wake_one(u32 cpu)
{
	struct tfw_borrower *borrower, *best = NULL;

	list_for_each_entry(borrower, &borrowers, link)
		if (borrower->sleeps && borrower->serial == serving &&
		    (!best || borrower->cpu == cpu))
			best = borrower;
	if (best)
		ring(best);
}

static void reply(struct tfw_loan *loan, bool allowed)
{
	if (loan->state != TFW_LOAN_ASKS)
		return;
	loan->state = TFW_LOAN_OUT;
	loan->borrower->allowed = allowed;
	complete(&loan->borrower->replied);
}

static void unlist(struct tfw_loan *loan)
{
	lockdep_assert_held(&lock);
	reply(loan, false);
	if (loan->state == TFW_LOAN_QUEUED)
		nr_queued--;
	list_del_init(&loan->link);
	loan->borrower = NULL;
}

static void end(struct tfw_loan *loan, enum tfw_loan_state state)
{
	unlist(loan);
	loan->state = state;
	tfw_task_post(loan->task);
}

static void lose_all(struct list_head *list)
{
	while (!list_empty(list))
		end(list_first_entry(list, struct tfw_loan, link), TFW_LOAN_LOST);
}

const char *tfw_loan_offer(struct tfw_loan *loan)
{
	const char *why = NULL;

	if (xa_alloc_cyclic(&loans, &loan->id, loan, xa_limit_31b, &next_id, tfw_gfp()) < 0)
		return "out of memory";
	spin_lock(&lock);
	if (!names) {
		why = "tempestad is not ready";
	} else if (nr_queued == MAX_QUEUED) {
		why = "too many handshakes wait for tempestad";
	} else {
		list_add_tail(&loan->link, &queue);
		nr_queued++;
		wake_one(tfw_core()->id);
	}
	if (why)
		xa_erase(&loans, loan->id);
	spin_unlock(&lock);
	return why;
}

enum tfw_loan_state tfw_loan_state(const struct tfw_loan *loan)
{
	enum tfw_loan_state state;

	spin_lock(&lock);
	state = loan->state;
	spin_unlock(&lock);
	return state;
}

void tfw_loan_reply(struct tfw_loan *loan, bool allowed)
{
	spin_lock(&lock);
	reply(loan, allowed);
	spin_unlock(&lock);
}

void tfw_loan_recall(struct tfw_loan *loan)
{
	spin_lock(&lock);
	unlist(loan);
	xa_erase(&loans, loan->id);
	spin_unlock(&lock);
}

void tfw_loans_configure(u64 serial, struct tfw_cert_names *new_names, u64 next)
{
	struct tfw_cert_names *old_names;
	struct tfw_borrower *borrower;

	spin_lock(&lock);
	serving = serial;
	standing_by = next;
	old_names = names;
	names = new_names ? tfw_cert_names_get(new_names) : NULL;
	if (!names)
		lose_all(&queue);
	list_for_each_entry(borrower, &borrowers, link)
		ring(borrower);
	spin_unlock(&lock);
	tfw_cert_names_put(old_names);
}

/* Returns the socket's file with a reference, or an error. */
static struct file *lend(struct tfw_borrower *borrower, struct tfw_daemon_loan *terms)
{
	struct tfw_loan *loan = list_first_entry_or_null(&queue, struct tfw_loan, link);

	if (borrower->serial != serving && borrower->serial != standing_by)
		return ERR_PTR(-ESTALE);
	borrower->sleeps = borrower->serial != serving || !loan;
	if (borrower->sleeps)
		return ERR_PTR(-EAGAIN);
	list_move(&loan->link, &borrower->loans);
	nr_queued--;
	loan->state = TFW_LOAN_OUT;
	loan->borrower = borrower;
	loan->names = tfw_cert_names_get(names);
	terms->id = loan->id;
	terms->flags = loan->flags;
	return get_file(loan->file);
}

static struct tfw_loan *find(const struct tfw_borrower *borrower, unsigned long id)
{
	struct tfw_loan *loan = xa_load(&loans, id);

	return loan && loan->borrower == borrower ? loan : NULL;
}

static long settle(struct tfw_borrower *borrower, const struct tfw_daemon_return *outcome)
{
	struct tfw_loan *loan;

	spin_lock(&lock);
	loan = find(borrower, outcome->id);
	if (loan) {
		loan->flags = outcome->flags;
		loan->cert = outcome->cert;
		loan->max_record = outcome->max_record;
		end(loan, TFW_LOAN_BACK);
	}
	spin_unlock(&lock);
	return loan ? 0 : -ENOENT;
}

static long take(struct tfw_borrower *borrower, struct tfw_daemon_loan __user *to)
{
	struct tfw_daemon_loan terms = { .fd = get_unused_fd_flags(O_CLOEXEC) };
	struct file *file;

	if (terms.fd < 0)
		return terms.fd;
	spin_lock(&lock);
	file = lend(borrower, &terms);
	spin_unlock(&lock);
	if (!IS_ERR(file) && copy_to_user(to, &terms, sizeof(terms))) {
		fput(file);
		settle(borrower, &(struct tfw_daemon_return){ .id = terms.id });
		file = ERR_PTR(-EFAULT);
	}
	if (IS_ERR(file)) {
		put_unused_fd(terms.fd);
		return PTR_ERR(file);
	}
	fd_install(terms.fd, file);
	return 0;
}

/* The client's counts are for its core to keep, which replies at its next turn. */
static long charge(struct tfw_borrower *borrower, unsigned long id)
{
	struct tfw_loan *loan;

	spin_lock(&lock);
	loan = find(borrower, id);
	if (loan && loan->state == TFW_LOAN_OUT) {
		loan->state = TFW_LOAN_ASKS;
		tfw_task_post(loan->task);
	} else {
		loan = NULL;
	}
	spin_unlock(&lock);
	if (!loan)
		return -ENOENT;
	if (wait_for_completion_killable(&borrower->replied))
		return -EINTR;
	return READ_ONCE(borrower->allowed) ? 0 : -EPERM;
}

long tfw_borrower_ioctl(struct tfw_borrower *borrower, unsigned int command,
			unsigned long arg)
{
	struct tfw_daemon_return outcome;

	switch (command) {
	case TFW_DAEMON_TAKE:
		return take(borrower, (void __user *)arg);
	case TFW_DAEMON_CHARGE:
		return charge(borrower, arg);
	case TFW_DAEMON_GIVE:
		if (copy_from_user(&outcome, (void __user *)arg, sizeof(outcome)))
			return -EFAULT;
		return settle(borrower, &outcome);
	default:
		return -EPERM;
	}
}

struct tfw_borrower *tfw_borrower_new(const struct tfw_daemon_join *join)
{
	struct eventfd_ctx *bell = eventfd_ctx_fdget(join->eventfd);
	struct tfw_borrower *borrower;

	if (IS_ERR(bell))
		return ERR_CAST(bell);
	borrower = kzalloc(sizeof(*borrower), GFP_KERNEL);
	if (!borrower) {
		eventfd_ctx_put(bell);
		return ERR_PTR(-ENOMEM);
	}
	borrower->bell = bell;
	borrower->serial = join->serial;
	borrower->cpu = join->cpu;
	INIT_LIST_HEAD(&borrower->loans);
	init_completion(&borrower->replied);
	spin_lock(&lock);
	list_add_tail(&borrower->link, &borrowers);
	spin_unlock(&lock);
	return borrower;
}

void tfw_borrower_free(struct tfw_borrower *borrower)
{
	spin_lock(&lock);
	list_del(&borrower->link);
	lose_all(&borrower->loans);
	/* It may have been woken for one that still waits. */
	if (nr_queued)
		wake_one(borrower->cpu);
	spin_unlock(&lock);
	tfw_eventfd_signal(borrower->bell);
	eventfd_ctx_put(borrower->bell);
	kfree(borrower);
}
