/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lending a socket to a worker of tempestad, a borrower, for its handshake. The
 * connection owns the loan, and may recall it at any time. One lock guards the queue,
 * the borrowers, and every loan from its offer to its recall.
 */
#ifndef TFW_LOAN_H
#define TFW_LOAN_H

#include "fw/kernel/daemon_abi.h"
#include "fw/proxy/tls.h"

struct tfw_borrower;

enum tfw_loan_state {
	TFW_LOAN_QUEUED,
	TFW_LOAN_OUT,
	TFW_LOAN_ASKS,			/* whether it may do a full handshake */
	TFW_LOAN_BACK,
	TFW_LOAN_LOST,			/* with its borrower, or for want of one */
};

struct tfw_loan {
	struct tfw_task *task;		/* is posted when the state changes */
	struct file *file;
	u32 flags;			/* of the ABI: as lent, and then as returned */
	u32 id, cert, max_record;
	enum tfw_loan_state state;
	struct list_head link;		/* in the queue, or its borrower's list */
	struct tfw_borrower *borrower;
	struct tfw_cert_names *names;	/* held, once it is out */
};

/* These are for the connection's core. */

/* Takes a zeroed @loan with the first three members set. Returns why not, or NULL. */
const char *tfw_loan_offer(struct tfw_loan *loan);
enum tfw_loan_state tfw_loan_state(const struct tfw_loan *loan);
void tfw_loan_reply(struct tfw_loan *loan, bool allowed);
/* After this only its owner touches @loan, and has to put its names. */
void tfw_loan_recall(struct tfw_loan *loan);

/* And these for daemon.c. They may sleep. */

/* Borrowers of @serial get loans, if it has @names. Those of @next stand by. */
void tfw_loans_configure(u64 serial, struct tfw_cert_names *names, u64 next);
struct tfw_borrower *tfw_borrower_new(const struct tfw_daemon_join *join);
long tfw_borrower_ioctl(struct tfw_borrower *borrower, unsigned int command,
			unsigned long arg);
void tfw_borrower_free(struct tfw_borrower *borrower);

#endif /* TFW_LOAN_H */
