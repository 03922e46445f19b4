/* Reading hardware counters from their pages, and preparing the fast reads that follow. */
#include "libclient/counters/pages.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

enum {
	TRIES_MAX = 3,
};

#ifdef __x86_64__
/*
 * The thread may be moved at any instant, and to read a counter that its core lacks is fatal. On a
 * hybrid CPU, this leaf of CPUID has the general and fixed counters that all the cores have.
 */
static bool is_on_every_core(uint32_t counter)
{
	static _Atomic uint32_t n_general, n_fixed;
	const uint32_t fixed = 1 << 30;
	unsigned eax, ebx, ecx, edx;

	if (!n_general && __get_cpuid(0xa, &eax, &ebx, &ecx, &edx)) {
		n_fixed = edx & 0x1f;
		n_general = eax >> 8 & 0xff;
	}
	return counter < n_general || counter - fixed < n_fixed;
}
#else
/* For mmap_page.h: the general counters, the cycle counter, and Armv9.4's for instructions. */
__asm__(".pushsection .text\n"
        ".balign 4\n"
        ".global pc_counter_routines\n"
        ".hidden pc_counter_routines\n"
        "pc_counter_routines:\n"
        ".irp "
        "n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
        "hint 34; mrs x16, pmevcntr\\n\\()_el0; ret\n"
        ".endr\n"
        "hint 34; mrs x16, pmccntr_el0; ret\n"
        "hint 34; mrs x16, s3_3_c9_c4_0; ret\n"
        ".popsection");

/* A hybrid CPU's pages are never mapped here. */
static bool is_on_every_core(uint32_t counter)
{
	(void)counter;
	return false;
}
#endif

static uint64_t mask_of(pc_mmap_page *page)
{
	return UINT64_MAX >> ((64 - page->pmc_width) & 63);
}

/* False if it has no counter to read. */
static bool read_page(const struct pc_self_counters *counters, struct pc_source *source,
                      struct pc_part *part)
{
	pc_mmap_page *page = source->page;

	source->lock = page->lock;
	uint32_t index = page->index;
	if (!index || (counters->is_hybrid && !is_on_every_core(index - 1)))
		return false;
	source->selector = pc_counter_selector(index);
	source->at[PC_ENDING] = pc_read_counter(source->selector);

	uint64_t mask = mask_of(page), sign = mask / 2 + 1, enabled_ns = page->time_enabled;
	uint64_t count = ((source->at[PC_ENDING] & mask) ^ sign) - sign;
	*part = (struct pc_part){ (int64_t)((uint64_t)page->offset + count),
		                  (int64_t)(enabled_ns + page->time_offset),
		                  (int64_t)(enabled_ns - page->time_running) };
	return true;
}

static bool has_any_changed(const struct pc_self_counters *counters, uint64_t fds)
{
	FOR_EACH_FD (fd, fds)
		if (counters->sources[fd].page->lock != counters->sources[fd].lock)
			return true;
	return false;
}

/* Each event must be counting, and so in one whole group: on a hybrid CPU, that of this core. */
static bool covers_all_events(const struct pc_self_counters *counters, uint64_t running)
{
	uint64_t wanted = 0, covered = 0;

	for (size_t i = 0; i < counters->n_groups; i++) {
		uint64_t fds = pc_group_fds(&counters->groups[i]) & counters->mapped;

		FOR_EACH_FD (fd, fds) {
			if ((fds & running) && counters->weights[fd] && !(running >> fd & 1))
				return false;
			wanted |= UINT64_C(1) << counters->event_of_fd[fd];
			covered |= (uint64_t) !!(fds & running) << counters->event_of_fd[fd];
		}
	}
	return covered == wanted;
}

/* It would be a waste to read the others' pages. Only on a hybrid CPU are some groups never on. */
static bool has_waiting_group(const struct pc_self_counters *counters)
{
	for (size_t i = 0; !counters->is_hybrid && i < counters->n_groups; i++) {
		pc_mmap_page *leader = counters->sources[counters->groups[i].first].page;

		if (leader && !leader->index)
			return true;
	}
	return false;
}

void pc_pages_read(struct pc_self_counters *counters, bool may_read_counters,
                   struct pc_pages_reading *ret)
{
	uint64_t fds = may_read_counters && counters->mapped && !has_waiting_group(counters)
	                       ? counters->mapped
	                       : 0;

	/* Under a tracer, reading the clock may itself switch the thread out, every time. */
	for (unsigned tries = 0; tries < TRIES_MAX; tries++) {
		uint64_t running = 0;

		FOR_EACH_FD (fd, fds)
			if (read_page(counters, &counters->sources[fd], &ret->parts[fd]))
				running |= UINT64_C(1) << fd;
		ret->clock_ns = pc_self_counters_now(counters);
		ret->running = running == fds || covers_all_events(counters, running) ? running : 0;
		if (!has_any_changed(counters, fds))
			return;
	}
	ret->running = 0;
}

/* Only a read() finds out that an event has run on a core that cannot count it. */
static bool is_missing_event(const struct pc_self_counters *counters, uint64_t running)
{
	for (size_t i = 0; counters->misses && i < counters->n_groups; i++) {
		uint64_t fds = pc_group_fds(&counters->groups[i]);

		if ((fds & running) && (fds & counters->misses))
			return true;
	}
	return false;
}

static void list_terms(struct pc_self_counters *counters, uint64_t running)
{
	struct pc_fast_read *fast = &counters->fast;
	struct pc_term *term = fast->terms;

	for (size_t event = 0; event < counters->n_events; event++) {
		const struct pc_term *first = term;

		FOR_EACH_FD (fd, running)
			if (counters->event_of_fd[fd] == event)
				*term++ = (struct pc_term){ &counters->sources[fd],
					                    mask_of(counters->sources[fd].page),
					                    counters->weights[fd], false };
		if (term == first)
			*term++ =
				(struct pc_term){ &fast->clock, UINT64_MAX,
				                  (int64_t)(counters->clocks >> event & 1), false };
		term[-1].is_last = true;
	}
	fast->end_of_terms = term;
}

void pc_pages_start_fast_reads(struct pc_self_counters *counters, uint64_t running)
{
	struct pc_fast_read *fast = &counters->fast;
	struct pc_source *first = NULL, *last = NULL;
	pc_mmap_page *page = counters->software.page;

	if ((counters->mapped && !running) || is_missing_event(counters, running) ||
	    (page && pc_page_version(page) != counters->software.version))
		return;

	list_terms(counters, running);
	FOR_EACH_FD (fd, running) {
		struct pc_source *source = &counters->sources[fd];

		source->at[PC_BASELINE] = source->at[PC_ENDING];
		source->next[PC_BEGINNING] = last;
		source->next[PC_ENDING] = NULL;
		*(last ? &last->next[PC_ENDING] : &first) = source;
		last = source;
	}
	fast->first[PC_BEGINNING] = last;
	fast->first[PC_ENDING] = first;

	/* With no software events, any counter's page shows a switch. */
	uint64_t version = counters->software.version;
	if (!page) {
		page = first ? first->page : &pc_no_page;
		version = first ? first->lock : 0;
	}
	fast->page = page;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	fast->version = version;
}
