/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's types, attributes, arithmetic and bit operations. */
#ifndef TFW_SHIM_COMPILER_H
#define TFW_SHIM_COMPILER_H

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char s8;
typedef short s16;
typedef int s32;
typedef long long s64;

#define U8_MAX			0xff
#define U16_MAX			0xffff
#define U32_MAX			0xffffffffU
#define U64_MAX			(~0ULL)
#define S64_MAX			0x7fffffffffffffffLL

#define SZ_1K			0x400
#define SZ_2K			0x800
#define SZ_4K			0x1000
#define SZ_8K			0x2000
#define SZ_16K			0x4000
#define SZ_32K			0x8000
#define SZ_64K			0x10000
#define SZ_128K			0x20000
#define SZ_256K			0x40000
#define SZ_512K			0x80000
#define SZ_1M			0x100000
#define SZ_16M			0x1000000
#define SZ_256M			0x10000000
#define SZ_1G			0x40000000

#undef __always_inline
#define __always_inline		inline __attribute__((__always_inline__))
#define noinline		__attribute__((__noinline__))
#define __cold			__attribute__((__cold__))
#define __aligned(n)		__attribute__((__aligned__(n)))
#define __packed		__attribute__((__packed__))
#define __printf(a, b)		__attribute__((__format__(printf, a, b)))
#define __maybe_unused		__attribute__((__unused__))
#define __must_check		__attribute__((__warn_unused_result__))
#define fallthrough		__attribute__((__fallthrough__))
#define ____cacheline_aligned	__aligned(64)
#define __read_mostly
#undef static_assert
#define static_assert(e, ...)	_Static_assert(e, #e)

#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define barrier()		__asm__ __volatile__("" : : : "memory")
#define READ_ONCE(x)		(x)
#define WRITE_ONCE(x, v)	((x) = (v))
#define WARN_ON_ONCE(x)		((x) ? (abort(), true) : false)
#define cond_resched()		((void)0)

#define DECLARE_PER_CPU(type, name)	extern __typeof__(type) name
#define DEFINE_PER_CPU(type, name)	__typeof__(type) name
#define raw_cpu_read(name)		(name)
#define this_cpu_write(name, v)		((name) = (v))

#define ARRAY_SIZE(a)		(sizeof(a) / sizeof(*(a)))
#define BIT(n)			(1UL << (n))
#define BIT_ULL(n)		(1ULL << (n))
#define ALIGN(x, a)		(((x) + (a) - 1) & ~((__typeof__(x))(a) - 1))
#define DIV_ROUND_UP(n, d)	(((n) + (d) - 1) / (d))
#define struct_size(p, member, n) (sizeof(*(p)) + (n) * sizeof(*(p)->member))
#define container_of(p, type, member) \
	((type *)((char *)(p) - offsetof(type, member)))

#define min_t(type, a, b)	({ type __a = (a), __b = (b); __a < __b ? __a : __b; })
#define max_t(type, a, b)	({ type __c = (a), __d = (b); __c > __d ? __c : __d; })
#define min(a, b)		min_t(__typeof__((a) + (b)), a, b)
#define max(a, b)		max_t(__typeof__((a) + (b)), a, b)
#define swap(a, b)		do { __typeof__(a) __t = (a); (a) = (b); (b) = __t; } while (0)

#define check_add_overflow	__builtin_add_overflow
#define check_mul_overflow	__builtin_mul_overflow
#define __ffs(x)		((unsigned long)__builtin_ctzl(x))

static inline int fls64(unsigned long long x)
{
	return x ? 64 - __builtin_clzll(x) : 0;
}

#define get_unaligned(p) \
	(((const struct { __typeof__(*(p)) v; } __packed *)(p))->v)
#define put_unaligned(x, p) \
	((void)(((struct { __typeof__(*(p)) v; } __packed *)(p))->v = (x)))
#define get_unaligned_le16(p)	get_unaligned((const u16 *)(p))
#define get_unaligned_le32(p)	get_unaligned((const u32 *)(p))
#define get_unaligned_le64(p)	get_unaligned((const u64 *)(p))
#define get_unaligned_be16(p)	__builtin_bswap16(get_unaligned_le16(p))
#define get_unaligned_be32(p)	__builtin_bswap32(get_unaligned_le32(p))
#define get_unaligned_be64(p)	__builtin_bswap64(get_unaligned_le64(p))
#define put_unaligned_be16(x, p) put_unaligned(__builtin_bswap16(x), (u16 *)(p))
#define put_unaligned_be32(x, p) put_unaligned(__builtin_bswap32(x), (u32 *)(p))

#define BITS_PER_LONG		64
#define DECLARE_BITMAP(name, n)	unsigned long name[DIV_ROUND_UP(n, BITS_PER_LONG)]

static inline bool test_bit(unsigned long n, const unsigned long *map)
{
	return map[n / BITS_PER_LONG] & BIT(n % BITS_PER_LONG);
}

static inline void __set_bit(unsigned long n, unsigned long *map)
{
	map[n / BITS_PER_LONG] |= BIT(n % BITS_PER_LONG);
}

static inline void __clear_bit(unsigned long n, unsigned long *map)
{
	map[n / BITS_PER_LONG] &= ~BIT(n % BITS_PER_LONG);
}

static inline bool test_and_set_bit(unsigned long n, unsigned long *map)
{
	bool was = test_bit(n, map);

	__set_bit(n, map);
	return was;
}

static inline unsigned long find_next_bit(const unsigned long *map,
					  unsigned long size, unsigned long n)
{
	while (n < size && !test_bit(n, map))
		n++;
	return n;
}

#define xchg(p, v)		__atomic_exchange_n(p, v, __ATOMIC_SEQ_CST)

typedef struct { long counter; } atomic_long_t;

#define atomic_long_read(a)		((a)->counter)
#define atomic_long_set(a, n)		((a)->counter = (n))
#define atomic_long_add_return(n, a)	((a)->counter += (n))
#define atomic_long_sub_return(n, a)	((a)->counter -= (n))
#define atomic_long_add(n, a)		((void)atomic_long_add_return(n, a))
#define atomic_long_sub(n, a)		((void)atomic_long_sub_return(n, a))

#endif /* TFW_SHIM_COMPILER_H */
