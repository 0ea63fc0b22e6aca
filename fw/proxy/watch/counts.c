// SPDX-License-Identifier: GPL-2.0
#include "fw/proxy/generation.h"
#include "fw/proxy/route.h"

const u32 tfw_latency_bounds[TFW_NR_BOUNDS] = {
	100, 250, 500, 1000, 2500, 5000, 10000, 25000, 50000, 100000, 250000, 500000,
	1000000, 2500000, 5000000, 10000000, 30000000, 60000000,
};

static struct tfw_vhost_counts *add_vhost(struct tfw_generation *gen,
					  const struct tfw_generation *old, struct tfw_str name)
{
	struct tfw_vhost_counts *its = old ? tfw_dict_find(&old->counts.by_name, name) : NULL;
	struct tfw_counts *counts = &gen->counts;

	cond_resched();
	if (its) {
		refcount_inc(&its->refs);
	} else {
		its = kvzalloc(struct_size(its, cores, tfw_nr_cores), GFP_KERNEL);
		if (!its)
			return NULL;
		refcount_set(&its->refs, 1);
	}
	counts->vhosts[counts->nr_vhosts++] = (struct tfw_counted_vhost){ name, its };
	return tfw_dict_add(&counts->by_name, &gen->config->memory, name, its) ? NULL : its;
}

/* The configuration is not in use yet, and so may still be written. */
static int count_vhost(struct tfw_generation *gen, const struct tfw_generation *old,
		       const struct tfw_vhost *vhost)
{
	if (!vhost)
		return 0;
	((struct tfw_vhost *)vhost)->counts = add_vhost(gen, old, vhost->name);
	return vhost->counts ? 0 : -ENOMEM;
}

static int share_common(struct tfw_counts *counts, const struct tfw_generation *old)
{
	counts->common = old ? old->counts.common : NULL;
	if (counts->common) {
		refcount_inc(&counts->common->refs);
		return 0;
	}
	counts->common = kvzalloc(struct_size(counts->common, cores, tfw_nr_cores), GFP_KERNEL);
	if (!counts->common)
		return -ENOMEM;
	refcount_set(&counts->common->refs, 1);
	return 0;
}

int tfw_counts_create(struct tfw_generation *gen, const struct tfw_generation *old)
{
	const struct tfw_vhosts *vhosts = &gen->config->vhosts;
	u32 i, nr_slots = vhosts->slots ? vhosts->mask + 1 : 0, room = 2;
	struct tfw_counts *counts = &gen->counts;

	if (!gen->config->watch.metrics)
		return 0;
	for (i = 0; i < nr_slots; i++)
		room += !!vhosts->slots[i];
	counts->vhosts = tfw_region_zalloc(&gen->config->memory, room * sizeof(*counts->vhosts));
	if (!counts->vhosts || share_common(counts, old) || !add_vhost(gen, old, TFW_STR("")) ||
	    count_vhost(gen, old, vhosts->fallback))
		return -ENOMEM;
	for (i = 0; i < nr_slots; i++)
		if (count_vhost(gen, old, vhosts->slots[i]))
			return -ENOMEM;
	return 0;
}

void tfw_counts_free(struct tfw_counts *counts)
{
	u32 i;

	for (i = 0; i < counts->nr_vhosts; i++) {
		if (refcount_dec_and_test(&counts->vhosts[i].counts->refs))
			kvfree(counts->vhosts[i].counts);
		cond_resched();
	}
	if (counts->common && refcount_dec_and_test(&counts->common->refs))
		kvfree(counts->common);
}
