#include "sources/perf/rings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct perf_event_attr software_event(uint64_t config)
{
	return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
					.size = PERF_ATTR_SIZE_VER3,
					.config = config,
					.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
					.disabled = 1,
					.exclude_kernel = 1,
					.exclude_hv = 1,
					.sample_id_all = 1,
					.use_clockid = 1,
					.clockid = CLOCK_MONOTONIC};
}

int open_perf_event(const struct perf_event_attr *attributes, pid_t tid, int cpu)
{
	const int fd = (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static int add_ring(struct rings *rings, int cpu, size_t wake_bytes)
{
	struct perf_event_attr attributes = software_event(PERF_COUNT_SW_DUMMY);

	attributes.watermark = 1;
	attributes.wakeup_watermark = (uint32_t)wake_bytes;

	const int fd = open_perf_event(&attributes, 0, cpu);

	if (fd < 0)
		return fd == -ENODEV ? 0 : -fd; /* the CPU is offline */

	void *memory = mmap(NULL, page_size() + rings->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	const int error = errno;

	if (memory == MAP_FAILED) {
		close(fd);
		return error;
	}
	APPEND(rings->list, (struct ring){cpu, fd, memory});
	return 0;
}

int rings_open(struct rings *rings, size_t size, size_t wake_bytes)
{
	const long cpu_count = sysconf(_SC_NPROCESSORS_CONF);
	int error = 0;

	*rings = (struct rings){.size = size};
	for (int cpu = 0; cpu < cpu_count && !error; cpu++)
		error = add_ring(rings, cpu, wake_bytes);
	if (!error && !rings->list.count)
		error = ENODEV;
	if (error)
		rings_close(rings);
	return error;
}

void rings_close(struct rings *rings)
{
	for (size_t i = 0; i < rings->list.count; i++) {
		munmap(rings->list.at[i].control, page_size() + rings->size);
		close(rings->list.at[i].fd);
	}
	free(rings->list.at);
	*rings = (struct rings){0};
}

static void drain(struct perf_event_mmap_page *control, size_t size, record_taker *take, void *arg)
{
	const uint8_t *data = (const uint8_t *)control + page_size();
	/* Pairs with the kernel's barrier between a record and the head. */
	const uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
	uint8_t unwrapped[UINT16_MAX + 1];

	for (uint64_t tail = control->data_tail; tail < head;) {
		const size_t start = tail & (size - 1), room = size - start;
		const size_t length = ((const struct perf_event_header *)(const void *)(data + start))->size;

		if (length < sizeof(struct perf_event_header))
			break;
		if (length > room)
			memcpy(mempcpy(unwrapped, data + start, room), data, length - room);
		take(arg, length > room ? unwrapped : data + start);
		tail += length;
		/* Pairs with the kernel's read of the tail, before it writes over the record. */
		__atomic_store_n(&control->data_tail, tail, __ATOMIC_RELEASE);
	}
}

void rings_drain(const struct rings *rings, record_taker *take, void *arg)
{
	for (size_t i = 0; i < rings->list.count; i++)
		drain(rings->list.at[i].control, rings->size, take, arg);
}
