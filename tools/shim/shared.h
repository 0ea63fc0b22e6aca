/* SPDX-License-Identifier: GPL-2.0 */
/* Locks, RCU and reference counts, for one thread. They only check their use. */
#ifndef TFW_SHIM_SHARED_H
#define TFW_SHIM_SHARED_H

typedef struct { bool held; } spinlock_t;

#define DEFINE_SPINLOCK(name)		spinlock_t name
#define spin_lock_init(lock)		((lock)->held = false)
#define spin_lock(lock)			assert(!xchg(&(lock)->held, true))
#define spin_unlock(lock)		assert(xchg(&(lock)->held, false))
#define lockdep_assert_held(lock)	assert((lock)->held)
#define __acquires(lock)
#define __releases(lock)
/* One thread needs no barrier, to load */
#define smp_load_acquire(p)		(*(p))
/* or to store. */
#define smp_store_release(p, v)		(*(p) = (v))

struct rcu_head {
	void *unused;
};

#define __rcu
#define rcu_read_lock()			((void)0)
#define rcu_read_unlock()		((void)0)
#define rcu_dereference_raw(p)		(p)
#define rcu_assign_pointer(p, v)	((p) = (v))
#define RCU_INIT_POINTER		rcu_assign_pointer
#define kfree_rcu(p, member)		kfree(p)

typedef struct { int refs; } refcount_t;

#define refcount_set(r, n)		((r)->refs = (n))
#define refcount_inc(r)			assert((r)->refs++)
#define refcount_inc_not_zero(r)	((r)->refs && ++(r)->refs)
#define refcount_dec_and_test(r)	(!--(r)->refs)

typedef struct { u32 key; } hsiphash_key_t;

/* Nobody attacks a test, so any hash will do. */
static inline u32 hsiphash(const void *data, size_t len, const hsiphash_key_t *key)
{
	u32 hash = key->key;

	while (len--)
		hash = (hash ^ *(const u8 *)data++) * 0x01000193;
	return hash ^ hash >> 16;
}

#endif /* TFW_SHIM_SHARED_H */
